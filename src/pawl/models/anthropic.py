"""Anthropic's own service, or any server that speaks its Messages API, Pawl's local one included."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pawl.core.errors import PawlError
from pawl.core.settings import Settings
from pawl.models.conversation import Block
from pawl.models.local.server import Server, serve
from pawl.models.messages import MessagesProvider

if TYPE_CHECKING:
    from anthropic import Anthropic

KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
OTHER_LOGINS = ("ANTHROPIC_PROFILE", "ANTHROPIC_FEDERATION_RULE_ID", "ANTHROPIC_CONFIG_DIR")


class AnthropicProvider(MessagesProvider):
    def __init__(self, name: str, settings: Settings, server: Server | None = None) -> None:
        super().__init__(name, settings)
        self._server = server
        self._named = next(filter(os.environ.get, KEYS + OTHER_LOGINS), "")
        self.login = self._named or "the active profile in ~/.config/anthropic"

    def check_key(self) -> None:
        """The SDK knows the logins that need no key, but is slow to import, so ask it only if there may be one."""
        if self.local or self._named in KEYS:
            return
        if self._named or (Path.home() / ".config/anthropic").is_dir():
            with self.connect() as client:
                if client.credentials:
                    return
        fix = "Export it (any text does for a local server that needs none), or try `--model local`."
        raise PawlError("ANTHROPIC_API_KEY is not set.", fix)

    def connect(self, **options: Any) -> "Anthropic":
        from anthropic import Anthropic, AnthropicError

        if self.local:
            server = self._server or self._resources.enter_context(serve(self.name, self.window))
            self.window = min(self.window, server.context_tokens)
            options |= {"base_url": server.url, "api_key": "local"}
        try:
            return Anthropic(**options)
        except AnthropicError as error:
            raise self.login_problem(error) from None

    def post(self, body: Block, **options: Any) -> Any:
        """This client also takes bytes, which halves its work on a long conversation."""
        from anthropic import AuthenticationError

        options["content"] = json.dumps(body, separators=(",", ":")).encode()
        try:
            return self.open().post("/v1/messages", **options)
        except AuthenticationError:
            if self.local or self._named in KEYS:
                raise
            return self.open().post("/v1/messages", **options)  # the SDK has dropped the token, and gets a new one
