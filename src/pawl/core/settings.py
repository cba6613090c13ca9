"""agent.yaml after layering and validation. The defaults are in the built-in agent.yaml, and only there."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pawl.core.engine_traits import ENGINES, Engine


class Rails(NamedTuple):
    max_steps: int
    max_test_cycles: int
    max_attempts: int
    max_feature_cost_usd: float
    max_cost_usd: float
    max_minutes: float
    max_calls_per_minute: int | None
    asked: tuple[str, ...] = ()  # sentences that go to the prompt; nothing enforces them
    max_sleep_minutes: float = 0


class Sandbox(NamedTuple):
    mode: str = "off"
    network: bool = False
    ports: tuple[int, ...] = ()
    writable: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    readable: tuple[str, ...] = ()
    # Pawl sets the rest.
    installing: bool = False  # installed folders are writable, and the package managers' logins readable
    proving: bool = False  # it has the caches of proofs and installs, which no session can write to
    layout: Mapping[Path, Literal["read", "write", "hidden", "scratch"]] = {}  # exceptions, for an outside engine
    origin: Path | None = None  # the user's tree, which the workspace stands in for
    lent: tuple[str, ...] = ()  # paths of the user's tree that commands see in the workspace, read-only
    private: Path | None = None  # where it sees held-out tests: its own folder for caches
    watched: tuple[int, ...] = ()  # closed ports at which a connection is noted
    proxy: str = ""  # through which `hosts` are reached, if not the environment's
    variables: Mapping[str, str] = {}
    as_nobody: bool = False  # for root's services: see sandbox/not_root.py


class Settings:
    """`settings["model"]` reads any key, a kit's own too; the two nested groups are typed."""

    def __init__(self, values: dict[str, Any], sandbox: Sandbox | None = None) -> None:
        self.values = values  # plain JSON, so that a hook process can read a cached copy
        self.rails = Rails(**_frozen(values["safety_rails"]))
        self.sandbox = sandbox or Sandbox(**_frozen(values["sandbox"]))

    @property
    def engine(self) -> Engine:
        return ENGINES[self.values["engine"]]

    def __getitem__(self, key: str) -> Any:
        return self.values[key]


def _frozen(group: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in group.items()}
