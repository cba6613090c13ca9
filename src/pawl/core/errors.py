"""The errors that Pawl raises on purpose. Anything else is a bug."""


class PawlError(Exception):
    """Something that the user can mend. Shown without a traceback, with exit code 2."""

    def __init__(self, problem: str, fix: str = "") -> None:
        super().__init__(f"{problem}\n{fix}".strip())
        self.problem, self.fix = problem, fix


class ToolError(Exception):
    """A tool call failed. The message goes to the model, so it should say what to try next."""


class Ended(BaseException):
    """Unwinds a session, through tools' and hooks' own error handling. An `exit_code` stops the whole run."""

    def __init__(self, stop: str, message: str = "", exit_code: int | None = None) -> None:
        super().__init__(message)
        self.stop, self.message, self.exit_code = stop, message, exit_code


def fault(error: PawlError | OSError) -> Ended:
    """Stop the run for a problem that no model can mend, such as a full disk. No feature is blamed."""
    return Ended("fault", explain(error), exit_code=2)


def explain(error: PawlError | OSError) -> str:
    if isinstance(error, PawlError):
        return str(error)
    where = f": {error.filename}" if error.filename else ""
    return f"{error.strerror or error}{where}\nMend that and run the same command again."
