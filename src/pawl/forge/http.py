"""Calls to a forge's API: paging, rate limits, outages, and errors that say what to do."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2

from pawl.core.errors import PawlError
from pawl.forge.connect import TOKENS, Address

PAUSES = (1, 2, 4)  # seconds between tries, in an outage
LONGEST_WAIT = 180  # seconds that one call waits for rate limits, in all
NOTHING_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout)
LATER = "Run the same command again later."


class Refused(PawlError):
    """The forge answered, and did not do what was asked."""

    def __init__(self, status: int, problem: str, fix: str) -> None:
        super().__init__(problem, fix)
        self.status = status


@contextmanager
def refusal_ignored(*statuses: int) -> Iterator[None]:
    try:
        yield
    except Refused as refused:
        if refused.status not in statuses:
            raise


class Http:
    """A path is relative to the repository's own address in the API."""

    def __init__(self, address: Address, token: str, headers: dict[str, str]) -> None:
        self.address, self.token, self.variable = address, token, TOKENS[address.kind][0]
        if not re.fullmatch(r"[!-~]+", token):  # httpx2 would quote the header in its error
            raise PawlError("The token has a space or another character that no token has.", f"Check {self.variable}.")
        self.site = address.host or address.api
        self.client = httpx2.Client(headers={"Authorization": f"Bearer {token}", **headers}, timeout=30)

    def get(self, path: str) -> Any:
        return self.parse(self.send("GET", path))

    def post(self, path: str, **body: Any) -> Any:
        return self.parse(self.send("POST", path, body=body, repeatable=False))

    def patch(self, path: str, **body: Any) -> Any:
        return self.parse(self.send("PATCH", path, body=body))

    def pages(self, path: str, key: str = "", **query: Any) -> Iterator[Any]:
        """Each item of a list, which a reply may hold under `key`."""
        while True:
            response = self.send("GET", path, query)
            page = self.parse(response)
            yield from (page[key] if key else page) or ()
            if "next" not in response.links:
                return
            query = dict(httpx2.URL(response.links["next"]["url"]).params)  # the link may name another host

    def send(
        self, method: str, path: str, query: dict[str, Any] | None = None, body: Any = None, repeatable: bool = True
    ) -> httpx2.Response:
        """`path` may also be a whole address. Unless `repeatable`, a call is sent again only if it had no effect."""
        is_whole = path.startswith(("http://", "https://"))
        url = path if is_whole else f"{self.address.api}/repos/{self.address.repository}/{path}".rstrip("/")
        pauses, waited = list(PAUSES), 0.0
        while True:
            try:
                # httpx2 drops the token when a redirect leaves the host. It would turn a redirected POST into a GET.
                response = self.client.request(method, url, params=query, json=body, follow_redirects=method == "GET")
            except (httpx2.InvalidURL, httpx2.UnsupportedProtocol):
                raise PawlError(f"{self.address.api} is not a web address.", "Correct `forge.api`.") from None
            except httpx2.RequestError as error:
                trouble, had_no_effect = str(error) or type(error).__name__, isinstance(error, NOTHING_SENT)
            else:
                if response.is_success:
                    return response
                if wait := rate_limit_wait(response):
                    waited += wait
                    if waited > LONGEST_WAIT:
                        raise PawlError(f"The rate limit of {self.site} holds for {wait:.0f} more seconds.", LATER)
                    time.sleep(wait)
                    continue
                if not response.is_server_error:
                    raise self.refusal(f"{method} {httpx2.URL(url).path}", response)
                trouble, had_no_effect = f"status {response.status_code}", False
            if not (repeatable or had_no_effect):
                problem = f"{self.site} failed during {method} {path} ({trouble}), and may have carried it out."
                raise PawlError(self.without_token(problem), LATER)
            if not pauses:
                raise PawlError(self.without_token(f"{self.site} is not answering ({trouble})."), LATER)
            time.sleep(pauses.pop(0))

    def parse(self, response: httpx2.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise PawlError(f"{self.address.api} did not answer in JSON.", "Set `forge.api` to its API.") from None

    def refusal(self, call: str, response: httpx2.Response) -> Refused:
        repository = self.address.repository
        fixes = {
            401: f"The token is wrong or has expired. Put a new one in {self.variable}.",
            403: f"Let the token write to the contents, issues and pull requests of {repository}, and read its CI.",
            404: f"Check that {repository} is there, that the token may see it, and that `forge.api` is right.",
        }
        fix = "The repository may have moved. Update the remote's address." if response.is_redirect else ""
        said = " ".join(self.without_token(reason(response)).split())[:300]
        problem = f"{self.site} refused {call} ({response.status_code}): {said}"
        return Refused(response.status_code, problem, fixes.get(response.status_code, fix))

    def without_token(self, text: str) -> str:
        return text.replace(self.token, "[token]")


def reason(response: httpx2.Response) -> str:
    try:
        said = response.json()
        return f"{said['message']} {said.get('errors') or ''}"
    except (ValueError, KeyError, TypeError):
        return response.reason_phrase


def rate_limit_wait(response: httpx2.Response) -> float:
    """Seconds until the call may be sent again; 0 if it met no rate limit."""
    if response.status_code not in (403, 429):
        return 0
    after, reset = response.headers.get("retry-after", ""), response.headers.get("x-ratelimit-reset", "")
    if after.isdecimal():
        return max(int(after), 1)
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    # GitHub asks for a minute's pause when it names no time.
    return 60 if response.status_code == 429 or "rate limit" in reason(response).lower() else 0
