"""The models of one run, by name."""

import threading
from collections.abc import Callable

from pawl.core.errors import PawlError
from pawl.core.model_names import ALIASES, full_name
from pawl.core.settings import Settings
from pawl.kit.prices import is_local
from pawl.models.anthropic import AnthropicProvider
from pawl.models.bedrock import BedrockProvider
from pawl.models.local.server import Server
from pawl.models.openai import OpenAIProvider
from pawl.models.provider import Provider
from pawl.models.vertex import VertexProvider

OTHERS: dict[str, Callable[[str, Settings], Provider]] = {
    "bedrock": BedrockProvider,
    "vertex": VertexProvider,
    "openai": OpenAIProvider,
}


class Providers:
    """`server` already serves the run's model, if that is a local one."""

    def __init__(self, settings: Settings, server: Server | None = None) -> None:
        if settings["service_tier"] == "flex" and settings["provider"] != "openai":
            raise PawlError("Only `provider: openai` has a flex tier.", "Take `service_tier` out of agent.yaml.")
        self._settings, self._guard = settings, threading.Lock()
        self.main = self._make(settings["model"], server)
        self._by_name = {self.main.name: self.main}

    def named(self, name: str) -> Provider:
        name = full_name(name)
        with self._guard:
            if name not in self._by_name:
                self._by_name[name] = self._make(name)
            return self._by_name[name]

    def for_agent(self, name: str, parent: Provider) -> Provider:
        """A sub-agent's model. `haiku` and the like mean Claude's, so under any other model they mean that one."""
        if name.lower() == "inherit" or (name.lower() in ALIASES and "claude-" not in parent.name):
            return parent
        return self.named(name)

    def close(self) -> None:
        for provider in self._by_name.values():
            provider.close()

    def _make(self, name: str, server: Server | None = None) -> Provider:
        if self._settings["provider"] == "anthropic" or is_local(name):
            return AnthropicProvider(name, self._settings, server)
        return OTHERS[self._settings["provider"]](name, self._settings)
