"""What every provider shares: a model's limits and price, and one client, made when it is first needed."""

import gc
import threading
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, ExitStack
from functools import cache, cached_property
from importlib import import_module
from typing import Any, Generic, TypeVar

from pawl.core.errors import PawlError
from pawl.core.model_names import full_name
from pawl.core.money import Price
from pawl.core.settings import Settings
from pawl.kit.prices import is_local, price_of
from pawl.models.claude import output_limit
from pawl.models.provider import ModelError

Client = TypeVar("Client", bound=AbstractContextManager[Any])

STALL_SECONDS = 180.0  # of silence on a stream; the service pings while the model thinks
QUIET_STALL_SECONDS = 900.0  # a CPU says nothing while it reads the prompt, nor OpenAI while its model reasons
LOCAL_MAX_TOKENS = 1_024


@cache
def _freeze_imports(sdk: str) -> None:
    """Once for each SDK. Its classes last as long as the process, yet each full collection would walk them all."""
    gc.freeze()


class SdkProvider(ABC, Generic[Client]):
    sdk: str  # the module
    login: str  # what to check when the service refuses the login
    pings = True  # whether a reply that is being written is never silent for long

    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self.local, self._settings = full_name(name), is_local(name), settings
        self.window: int = settings["context"]["max_tokens"]
        self.max_tokens = LOCAL_MAX_TOKENS if self.local else output_limit(self.name)
        self._resources, self._opening = ExitStack(), threading.Lock()
        self._client: Client | None = None

    @cached_property
    def price(self) -> Price:
        return price_of(self.name, self._settings)

    @abstractmethod
    def connect(self, **options: Any) -> Client:
        """The SDK's client, made with these options. A PawlError if it cannot be made."""

    def warm_up(self) -> None:
        """An SDK takes seconds to import, so let that pass while the project's tests run."""
        threading.Thread(target=import_module, args=[self.sdk], daemon=True).start()

    def open(self) -> Client:
        from httpx2 import Timeout

        with self._opening:
            if not self._client:
                usual = STALL_SECONDS if self.pings and not self.local else QUIET_STALL_SECONDS
                timeout = Timeout(self._settings["stall_seconds"] or usual, connect=10)
                # The SDK's own retries would be calls that the ledger never saw.
                self._client = self.connect(max_retries=0, timeout=timeout)
                self._resources.enter_context(self._client)
                _freeze_imports(self.sdk)
            return self._client

    def reconnect(self) -> None:
        """The next call gets a new client. Those under way keep the old one."""
        with self._opening:
            self._client = None

    def close(self) -> None:
        self._resources.close()
        self._client = None

    def login_problem(self, error: Exception) -> PawlError:
        return PawlError(f"Cannot log in: {error}", f"Check {self.login}.")

    def disconnected(self, error: Exception, address: object) -> ModelError:
        """A call that found no server cannot have been billed."""
        from httpx2 import ConnectError, ConnectTimeout, UnsupportedProtocol

        cause = error.__cause__ or error
        unsent = isinstance(cause, ConnectError | ConnectTimeout | UnsupportedProtocol)
        return ModelError("retry", f"{type(cause).__name__} from {address}", billed=not unsent)
