"""The models of one run, by name."""

import threading

from pawl.core.settings import Settings
from pawl.models.anthropic import AnthropicProvider
from pawl.models.local.server import Server
from pawl.models.provider import Provider

ALIASES = {
    "haiku": "claude-haiku-5-5",
    "sonnet": "claude-sonnet-5-6",
    "opus": "claude-opus-5-6",
    "fable": "claude-fable-5-2",
}


class Providers:
    """`server` already serves the run's model, if that is a local one."""

    def __init__(self, settings: Settings, server: Server | None = None) -> None:
        self._settings, self._guard = settings, threading.Lock()
        self.main: Provider = AnthropicProvider(settings["model"], settings, server)
        self._by_name = {self.main.name: self.main}

    def for_agent(self, name: str, parent: Provider) -> Provider:
        """A sub-agent's model. `haiku` and the like mean Claude's, so under any other model they mean that one."""
        if name.lower() == "inherit" or (name.lower() in ALIASES and not parent.name.startswith("claude-")):
            return parent
        name = ALIASES.get(name.lower(), name)
        with self._guard:
            if name not in self._by_name:
                self._by_name[name] = AnthropicProvider(name, self._settings)
            return self._by_name[name]

    def close(self) -> None:
        for provider in self._by_name.values():
            provider.close()
