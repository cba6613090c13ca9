"""A ticket's own ceiling. The run's would not do: a repository's agent.yaml sets that for a night of coding."""

from decimal import Decimal

from pawl import Context, Request, Stop

USEFUL = 1000  # output tokens


def before_model(ctx: Context, request: Request) -> Stop | None:
    ceiling, spent = Decimal(str(ctx.settings["max_ticket_cost_usd"])), max(each.spent for each in ctx.budgets)
    tokens = request.price.affordable(ceiling - spent, request.input_tokens, request.max_tokens)
    if tokens < min(USEFUL, request.max_tokens):
        return Stop(f"${spent:.2f} of ${ceiling:.2f} is spent (max_ticket_cost_usd); more might not fit.", "cost_cap")
    request.max_tokens = tokens
    return None
