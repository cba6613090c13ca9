"""The scripted model behind each provider's own protocol, with its routes and its way to log in.

Each translates to the Messages API with code of its own, so the scripted model's rules and bill check Pawl's.
"""

import base64
import json
import re
import struct
import zlib
from functools import cache
from itertools import groupby
from pathlib import Path

from pawl.testing import ScriptedModel, Turn
from pawl.testing.wire import Handler

SECRET = "dummy-login-4f9c2a7e"  # what each service's credentials hold


class Door(Handler):
    def do_POST(self):
        service = self.server.service
        service.paths.append(self.path)
        service.logins.append(self.headers.get("authorization", ""))
        super().do_POST()

    def _send(self, turn, content_type, text):
        body = self.server.service.reply(turn, content_type, text)
        if isinstance(body, str):
            return super()._send(turn, content_type, body)
        self.send_response(turn.status)
        self.send_header("content-type", "application/vnd.amazon.eventstream")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body)


class Anthropic(ScriptedModel):
    provider, model, login = "anthropic", "claude-sonnet-5-6", f"Bearer {SECRET}"
    bad_login = Turn(status=401, error="The login is not valid.")
    token_service = Turn()
    free_route = None  # a Turn, in place of the count of tokens
    edit = staticmethod(lambda event: event)  # of each streamed event, before any translation

    def __enter__(self):
        super().__enter__()
        self.paths, self.logins, self.bodies, self.trailer = [], [], [], ""
        self._server.service, self._server.RequestHandlerClass = self, Door
        self.env = self.variables()
        return self

    def variables(self):
        return {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": SECRET}

    def _answer(self, path, body):
        if path.endswith("/token"):
            return self.token_service, {"access_token": SECRET, "expires_in": 3600, "token_type": "Bearer"}, False
        if not re.match(self.login, self.logins[-1]):
            return self.bad_login, {}, False
        self.bodies.append(json.loads(body))
        path, request = self.request(path, json.loads(body))
        if path.endswith("count_tokens") and self.free_route:
            return self.free_route, {}, False
        return super()._answer(path, json.dumps(request).encode())

    def request(self, path, body):
        return path, body

    def reply(self, turn, content_type, text):
        if content_type != "text/event-stream":
            return text
        events = [self.edit(json.loads(data)) for data in re.findall(r"^data: (.*)", text, re.MULTILINE)]
        sent = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in self.events(events))
        return "".join(sent) + self.trailer

    def events(self, events):
        return events


class Bedrock(Anthropic):
    provider = "bedrock"
    login = rf"AWS4-HMAC-SHA256 Credential=DUMMY/\d+/us-east-1/bedrock-mantle/|Bearer {SECRET}"

    def variables(self):
        login = {"AWS_ACCESS_KEY_ID": "DUMMY", "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_REGION": "us-east-1"}
        return {"ANTHROPIC_BEDROCK_MANTLE_BASE_URL": f"{self.url}/anthropic", **login}

    def request(self, path, body):
        """Mantle has no inference profiles."""
        prefix, _, model = body["model"].partition("anthropic.")
        return "/no-such-model" if prefix else path.removeprefix("/anthropic"), {**body, "model": model}


class BedrockRuntime(Bedrock):
    """InvokeModel, which names the model in its route and streams binary frames."""

    login = r"AWS4-HMAC-SHA256 Credential=DUMMY/\d+/us-east-1/bedrock/"

    def variables(self):
        return {**super().variables(), "ANTHROPIC_BEDROCK_BASE_URL": self.url}

    def request(self, path, body):
        found = re.fullmatch(r"/model/\w+\.anthropic\.(.+)/invoke-with-response-stream", path)
        if not found or not body.pop("anthropic_version", None):
            return "/no-such-model", body
        return "/v1/messages", {**body, "model": found[1], "stream": True}

    def reply(self, turn, content_type, text):
        if content_type != "text/event-stream":
            return json.dumps({"message": turn.error})
        return b"".join(map(aws_frame, re.findall(r"^data: (.*)", text, re.MULTILINE)))


def aws_frame(event):
    pairs = {b":event-type": b"chunk", b":content-type": b"application/json", b":message-type": b"event"}
    headers = b"".join(bytes([len(key)]) + key + struct.pack(">BH", 7, len(text)) + text for key, text in pairs.items())
    payload = json.dumps({"bytes": base64.b64encode(event.encode()).decode()}).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


class Vertex(Anthropic):
    provider = "vertex"
    route = re.compile(r"/v1/projects/dummy/locations/global/publishers/anthropic/models/(.+):(?:streamR|r)awPredict")

    def variables(self):
        account = {"type": "service_account", "project_id": "dummy", "client_email": "pawl@example.com"}
        path = Path.home() / "account.json"
        path.write_text(json.dumps({**account, "private_key": private_key(), "token_uri": f"{self.url}/token"}))
        login = {"GOOGLE_APPLICATION_CREDENTIALS": str(path), "CLOUD_ML_REGION": "global"}
        return {"ANTHROPIC_VERTEX_BASE_URL": f"{self.url}/v1", **login}

    def request(self, path, body):
        if not (found := self.route.fullmatch(path)) or not body.pop("anthropic_version", None):
            return path, body
        if found[1] == "count-tokens":
            return "/v1/messages/count_tokens", body
        return "/v1/messages", {**body, "model": found[1]}


@cache
def private_key():
    from cryptography.hazmat.primitives.asymmetric.rsa import generate_private_key
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    return generate_private_key(65537, 2048).private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


class OpenAI(Anthropic):
    provider, model = "openai", "gpt-6.1-sol"

    def variables(self):
        return {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": SECRET}

    def request(self, path, body):
        if path == "/v1/responses/input_tokens":
            messages = [{"role": "user", "content": body["input"]}]
            return "/v1/messages/count_tokens", {"model": body["model"], "messages": messages}
        self.violations += responses_problems(body)
        turns = groupby((pair for item in body["input"] for pair in from_item(item)), lambda pair: pair[0])
        messages = [{"role": role, "content": [block for _, block in pairs]} for role, pairs in turns]
        messages[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}  # OpenAI caches unasked
        tools = [
            {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
            for tool in body.get("tools", ())
        ]
        return path.replace("responses", "messages"), {
            "model": body["model"],
            "max_tokens": body["max_output_tokens"],
            "stream": body["stream"],
            "system": body["instructions"],
            "tools": tools,
            "messages": messages,
            **({"tool_choice": {"type": body["tool_choice"]}} if "tool_choice" in body else {}),
            **({"output_config": {"effort": effort}} if (effort := body.get("reasoning", {}).get("effort")) else {}),
        }

    def reply(self, turn, content_type, text):
        if turn.status != 200:
            return json.dumps({"error": {"message": turn.error, "type": "error", "param": None, "code": None}})
        return super().reply(turn, content_type, text)

    def events(self, events):
        response, usage, item = {"output": []}, {}, None
        for event in events:
            delta = event.get("delta", {})
            match event["type"]:
                case "message_start":
                    response["id"], usage = event["message"]["id"], event["message"].get("usage")
                    yield {"type": "response.created", "response": {**response, "status": "in_progress"}}
                case "content_block_start":
                    item = dict(event["content_block"])
                    yield {"type": "response.output_item.added", "item": to_item(item)}
                case "content_block_delta":
                    item |= {key: item.get(key, "") + text for key, text in delta.items() if key != "type"}
                case "content_block_stop":
                    response["output"].append(to_item(item))
                    yield {"type": "response.output_item.done", "item": to_item(item)}
                case "error":
                    error = {"code": "server_error", "message": event["error"]["message"]}
                    yield {"type": "response.failed", "response": {**response, "status": "failed", "error": error}}
                case "message_delta":
                    why = {"max_tokens": "max_output_tokens", "refusal": "content_filter"}.get(delta["stop_reason"])
                    status = "incomplete" if why else "completed"
                    response |= {"status": status, "incomplete_details": why and {"reason": why}}
                    response["usage"] = usage and to_usage(usage | event["usage"])
                    yield {"type": f"response.{status}", "response": response}


def responses_problems(body):
    """The SDK's types are generated from OpenAI's own description of a request."""
    from openai.types.responses.response_create_params import ResponseCreateParamsStreaming as Params

    problems = [f"unknown parameter {key}" for key in body.keys() - Params.__annotations__.keys()]
    if body["max_output_tokens"] < 16:
        problems.append("max_output_tokens must be at least 16")
    if any(tool.get("strict") is not False for tool in body.get("tools", ())):
        problems.append("a tool is strict unless it says otherwise")
    return problems


def from_item(item):
    match item.get("type", "message"):
        case "reasoning":
            summary = "".join(part["text"] for part in item["summary"])
            yield "assistant", {"type": "thinking", "thinking": summary, "signature": item["encrypted_content"]}
        case "function_call":
            call = {"id": item["call_id"], "name": item["name"], "input": json.loads(item["arguments"])}
            yield "assistant", {"type": "tool_use", **call}
        case "function_call_output":
            yield "user", {"type": "tool_result", "tool_use_id": item["call_id"], "content": item["output"]}
        case _:
            texts = [item["content"]] if item["role"] == "assistant" else [part["text"] for part in item["content"]]
            yield from ((item["role"], {"type": "text", "text": text}) for text in texts)


def to_item(block):
    match block["type"]:
        case "thinking":
            summary = [{"type": "summary_text", "text": block["thinking"]}] if block["thinking"] else []
            return {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": block["signature"]}
        case "tool_use":
            arguments = block.get("partial_json", "")
            return {"type": "function_call", "call_id": block["id"], "name": block["name"], "arguments": arguments}
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": block["text"]}]}


def to_usage(usage):
    read, written = usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"]
    return {
        "input_tokens": usage["input_tokens"] + read + written,
        "input_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
        "output_tokens": usage["output_tokens"],
    }


SERVICES = {service.provider: service for service in (Anthropic, Bedrock, Vertex, OpenAI)}
