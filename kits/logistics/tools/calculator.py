"""Arithmetic without `eval`. Numbers have a fixed precision and range, so no sum takes long or fills memory."""

import ast
import decimal
import operator
import re
from collections.abc import Callable
from decimal import Decimal

from pawl import ToolError, tool

LONGEST = 200  # characters
NUMBERS = decimal.Context(
    prec=40, Emax=99, Emin=-99, traps=[decimal.InvalidOperation, decimal.Overflow, decimal.Underflow]
)
SHOWN = decimal.Context(prec=28)  # fewer digits than were worked with, so that 1 / 3 * 3 is 1
OPERATORS: dict[type[ast.AST], Callable[..., Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}


@tool("read_only")
def calculator(expression: str) -> str:
    """Work out arithmetic, such as (12 + 3) * 4.5."""
    text = " ".join(expression.split()).replace("^", "**")
    if len(text) > LONGEST:
        raise ToolError(f"That is over {LONGEST} characters. Work it out in parts.")
    try:
        with decimal.localcontext(NUMBERS):
            return f"{_value(_parse(text), text).normalize(SHOWN):zf}"
    except ZeroDivisionError:
        raise ToolError("That divides by zero, which has no answer. Check the divisor, or tell the user.") from None
    except ArithmeticError:
        raise ToolError("That has no real answer between 1e-99 and 1e100 in size. Check the numbers.") from None
    except (SyntaxError, ValueError):
        raise ToolError("Use only numbers, brackets and + - * / % **, with no units or commas.") from None


def _parse(text: str) -> ast.expr:
    if not re.fullmatch(r"[0-9.eE+*/%() -]+", text):
        raise ValueError
    return ast.parse(text, mode="eval").body


def _value(node: ast.expr, text: str) -> Decimal:
    match node:
        case ast.Constant(value) if type(value) in (int, float):
            return +Decimal(ast.get_source_segment(text, node) or "")  # as written: a float would have lost digits
        case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
            return OPERATORS[type(sign)](_value(operand, text))
        case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
            first, second = _value(left, text), _value(right, text)
            divides = isinstance(sign, ast.Div | ast.Mod) and not second
            if divides or (isinstance(sign, ast.Pow) and not first and second < 0):
                raise ZeroDivisionError  # Decimal has other names for 0 / 0 and 0 ** -1
            return OPERATORS[type(sign)](first, second)
    raise ValueError
