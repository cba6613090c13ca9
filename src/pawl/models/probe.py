"""What the answer to a free request says of the login, the address and the model."""

from pawl.core.errors import PawlError
from pawl.models.failures import NO_CREDIT

PROBE_SECONDS = 20.0


def interpret(status: int, body: object, model: str, address: object, login: str) -> str:
    """Raises a PawlError if a run would fail in the same way. Otherwise, why nothing is known."""
    detail = body.get("error", body) if isinstance(body, dict) else body
    words = str(detail.get("message", detail) if isinstance(detail, dict) else detail)[:300]
    said = f"{address} answered HTTP {status}: {words}"
    if status in (401, 403):
        raise PawlError(said, f"Check {login}, and that it may use {model}.")
    if status == 402 or (status == 400 and NO_CREDIT.search(words)):
        raise PawlError(said, "Add credit or raise the account's limit.")
    if status in (400, 404) and model in words:
        raise PawlError(said, "Check `model` in agent.yaml.")
    if status in (400, 404, 405, 501):
        return f"{said}\nA gateway may lack this route. Otherwise, check the address."
    return f"{said}\nTry again later."


def unreachable(error: Exception, address: object) -> str:
    return f"No answer from {address}: {error.__cause__ or error}\nCheck the address and the network."
