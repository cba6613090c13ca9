"""Shrink each call until its worst case fits every ceiling, and stop when too little is left to be useful."""

from pawl import Context, Request, Stop

USEFUL = 1000  # output tokens; with fewer, a reply is cut off before it has done anything


def before_model(ctx: Context, request: Request) -> Stop | None:
    budget = min(ctx.budgets, key=lambda budget: budget.left)
    tokens = request.price.affordable(budget.left, request.input_tokens, request.max_tokens)
    if tokens < min(USEFUL, request.max_tokens):
        spent = f"${budget.spent:.2f} of ${budget.ceiling:.2f} is spent (safety_rails.{budget.name})"
        return Stop(f"{spent}, and another call might not fit.", "cost_cap")
    request.max_tokens = tokens
    return None
