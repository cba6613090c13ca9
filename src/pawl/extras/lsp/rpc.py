"""JSON-RPC as language servers speak it: each message after a Content-Length header."""

import itertools
import json
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any

from pawl.workspace.program import Program

Message = dict[str, Any]
MAX_MESSAGE = 100_000_000  # bytes


class Lost(Exception):
    """The server has died, or does not answer."""


class Refused(Exception):
    """The server answered a request with an error."""


def frame(message: Message) -> bytes:
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def messages(stream: IO[bytes]) -> Iterator[Message]:
    """Whatever else a server prints, such as a banner, is passed over."""
    length = 0
    while line := stream.readline(10_000):
        _, header, value = line.lower().rpartition(b"content-length:")
        if header and value.strip().isdigit():
            length = min(int(value.strip()[:12]), MAX_MESSAGE)
        elif length and not line.strip():
            with suppress(ValueError, RecursionError):
                if isinstance(message := json.loads(stream.read(length)), dict):
                    yield message
            length = 0


class Rpc:
    """`hear` gets the server's own notifications and requests, and returns the answer to the latter."""

    def __init__(self, program: Program, timeout: float, hear: Callable[[str, Any], Any]) -> None:
        self._program, self._timeout, self._hear = program, timeout, hear
        self._ids = itertools.count(1)
        self._answers: dict[object, Message] = {}
        self._news = threading.Condition()
        self._ended = False
        threading.Thread(target=self._listen, daemon=True).start()

    def notify(self, method: str, params: Any = None) -> None:
        self._send(method, params)

    def request(self, method: str, params: Any = None) -> Any:
        self._send(method, params, id=(id := next(self._ids)))
        if not self.wait(lambda: id in self._answers, self._timeout):
            raise Lost(f"it gave no answer in {self._timeout:g} seconds.")
        answer = self._answers.pop(id)
        if answer.get("error"):
            raise Refused(str(answer["error"].get("message", "")).partition("\n")[0])
        return answer.get("result")

    def wait(self, condition: Callable[[], bool], seconds: float) -> bool:
        """Whether the server's messages made `condition` true in time."""
        with self._news:
            self._news.wait_for(lambda: self._ended or condition(), seconds)
            if self._ended and not condition():
                raise Lost(self._program.ending or "it sent something that is not LSP.")
            return condition()

    def _send(self, method: str, params: Any, **more: int) -> None:
        self._program.send(frame({"method": method, **({} if params is None else {"params": params}), **more}))

    def _listen(self) -> None:
        with suppress(LookupError, TypeError, AttributeError), self._program.output as output:
            for message in messages(output):
                with self._news:
                    self._take(message)
                    self._news.notify_all()
        with self._news:
            self._ended = True
            self._news.notify_all()

    def _take(self, message: Message) -> None:
        if "method" not in message:
            self._answers[message.get("id")] = message
            return
        result = self._hear(message["method"], message.get("params"))
        if "id" in message:
            self._program.send(frame({"id": message["id"], "result": result}))
