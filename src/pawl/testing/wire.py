"""The Messages API over HTTP: errors, whole messages, event streams, and the ways in which they break."""

import json
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Any

from pawl.testing.turns import Json, Turn

ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
Answer = Callable[[str, bytes], tuple[Turn, Json, bool]]  # (path, body) -> (turn, document, whether to stream it)


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, answer: Answer) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.closing = answer, threading.Event()
        self.connections: set[socket.socket] = set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        with suppress(ConnectionError):  # tests kill their clients on purpose
            super().handle()
        self.server.connections.discard(self.connection)

    def do_POST(self) -> None:
        length = int(self.headers.get("content-length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            return
        turn, document, streaming = self.server.answer(self.path.partition("?")[0], body)
        if self.server.closing.wait(turn.delay):
            return
        if turn.status != 200:
            self._send(turn, "application/json", json.dumps(_error(turn.status, turn.error)))
        elif streaming:
            events = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in _events(document, turn))
            self._send(turn, "text/event-stream", "".join(events))
        else:
            whole = json.dumps(document)
            self._send(turn, "application/json", whole[: len(whole) // 2] if turn.fault else whole)

    do_GET = do_POST

    def _send(self, turn: Turn, content_type: str, text: str) -> None:
        body, unfinished = text.encode(), turn.fault in ("drop", "stall")
        self.send_response(turn.status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body) + unfinished))  # promise a byte that never comes
        if turn.retry_after is not None:
            self.send_header("retry-after", f"{turn.retry_after:g}")
        self.end_headers()
        self.wfile.write(body)
        if turn.fault == "stall":
            self.rfile.read(1)  # returns when either side hangs up
        self.close_connection |= unfinished

    def end_headers(self) -> None:
        self.send_header("x-pawl-scripted", "1")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _error(status: int, message: str) -> Json:
    return {"type": "error", "error": {"type": ERRORS.get(status, "api_error"), "message": message}}


def _events(message: Json, turn: Turn) -> Iterator[Json]:
    usage = message["usage"]
    so_far = {**usage, "output_tokens": min(1, usage["output_tokens"])}
    late = {"output_tokens": usage["output_tokens"]}
    if "server_tool_use" in usage:  # what a server's tool costs is known only at the end
        late |= {"input_tokens": usage["input_tokens"], "server_tool_use": so_far.pop("server_tool_use")}
        so_far["input_tokens"] -= turn.added_tokens
    opening: Json = {"content": [], "stop_reason": None, "stop_details": None, "usage": so_far}
    yield {"type": "message_start", "message": {**message, **opening}}
    for index, block in enumerate(message["content"]):
        start, deltas = _pieces(block, garbled=turn.fault == "bad_json")
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    if turn.fault == "error_event":
        yield _error(529, turn.error)
    elif turn.fault in (None, "bad_json"):
        ending = {key: message[key] for key in ("stop_reason", "stop_sequence", "stop_details")}
        yield {"type": "message_delta", "delta": ending, "usage": late}
        yield {"type": "message_stop"}


def _pieces(block: Json, garbled: bool) -> tuple[Json, list[Json]]:
    """A block as it starts, and the deltas that complete it. Two of them, so that a client has to join them."""
    match block["type"]:
        case "text":
            return {**block, "text": ""}, [{"type": "text_delta", "text": half} for half in _halves(block["text"])]
        case "tool_use":
            halves = _halves('{"reasoning": oops}' if garbled else json.dumps(block["input"]))
            return {**block, "input": {}}, [{"type": "input_json_delta", "partial_json": half} for half in halves]
        case "thinking":
            words = [{"type": "thinking_delta", "thinking": half} for half in _halves(block["thinking"]) if half]
            signed = {"type": "signature_delta", "signature": block.get("signature", "")}
            return {**block, "thinking": "", "signature": ""}, [*words, signed]
    return block, []


def _halves(text: str) -> tuple[str, str]:
    return text[: len(text) // 2], text[len(text) // 2 :]
