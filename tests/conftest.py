"""Every test runs with a clean environment: a fresh HOME, a dummy key and a model address on loopback."""

import os
import socket
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The same examples on every run, with no limit on time. A test's examples share its fixtures.
settings.register_profile(
    "pawl", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("pawl")

DUMMY_KEY = "sk-ant-dummy-0123456789abcdef"
# What package clients need to reach their registries from behind a proxy; none of it is a credential.
PASSED_ON = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "HF_HUB_DISABLE_XET",
    "HF_HUB_DOWNLOAD_TIMEOUT",
    "HF_HUB_ETAG_TIMEOUT",
    "TMPDIR",  # so that a test and the processes it starts look in the same temporary folder
)
# The other providers' addresses are closed ports too, and the cloud SDKs never ask a metadata service for a login.
NO_CLOUD = {
    "OPENAI_BASE_URL": "http://127.0.0.1:9",
    "ANTHROPIC_BEDROCK_MANTLE_BASE_URL": "http://127.0.0.1:9",
    "ANTHROPIC_VERTEX_BASE_URL": "http://127.0.0.1:9",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "GCE_METADATA_HOST": "127.0.0.1:9",
    "GCE_METADATA_IP": "127.0.0.1:9",
}
os.environ.update(NO_CLOUD)  # google-auth reads these when it is imported, which can be before any test starts
TOOLCHAINS = Path(__file__).parent.parent / ".toolchains"
PATH = os.pathsep.join([str(Path(sys.executable).parent), str(TOOLCHAINS / "bin"), "/usr/bin", "/bin"])


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path_factory, request):
    for name in list(os.environ):
        if name not in PASSED_ON and not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in {
        "PATH": PATH,
        "HOME": str(tmp_path_factory.mktemp("home")),
        "LANG": "C.UTF-8",
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "ANTHROPIC_BASE_URL": "http://127.0.0.1:9",
        **NO_CLOUD,
        "GIT_CONFIG_NOSYSTEM": "1",
        "DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }.items():
        monkeypatch.setenv(name, value)
    if not request.node.get_closest_marker("slow") and request.config.getoption("sandbox") == "off":
        # `make test` must pass on a machine with no sandbox
        monkeypatch.setenv("PAWL_SANDBOX", "none")


@pytest.fixture(params=["bubblewrap", "landlock", "landlock-4"] if sys.platform == "linux" else ["seatbelt"])
def backend(request, monkeypatch):
    """Each of this system's sandboxes. Level 4 is the Landlock of Ubuntu 24.04."""
    monkeypatch.setenv("PAWL_SANDBOX", request.param)
    return request.param


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """A test that runs Pawl in this process cannot reach a hosted model, whatever its settings say."""
    resolve = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        assert host in (None, "127.0.0.1", "127.0.0.2", "localhost", "::1"), f"a test tried to reach {host}"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


def pytest_addoption(parser):
    parser.addoption("--sandbox", default="off", help="sandbox.mode for the tests that run a whole project")


def pytest_configure(config):
    """A bare `pytest` is `make test`. The slow tests run when a path or `-m` asks for them."""
    if config.args == config.getini("testpaths") and not config.option.markexpr:
        config.option.markexpr = "not slow"


@pytest.fixture
def make_host(tmp_path, request):
    from host import Host

    hosts = []

    def make(*features, **options):
        mode = options.pop("mode", request.config.getoption("sandbox"))
        hosts.append(Host(tmp_path / f"my project {len(hosts)}", mode, *[features] * bool(features), **options))
        if options.get("engine") == "command" and "sandbox" not in options:  # it tells the test what it saw in files
            hosts[-1].configure(sandbox={"mode": mode, "writable": [str(tmp_path)]})
        return hosts[-1]

    yield make
    for host in hosts:
        host.closing.close()


MODES = {"plain": (), "jobs": ("--jobs", "2"), "worktree": ("--worktree",)}


@pytest.fixture(params=["plain", *(pytest.param(mode, marks=pytest.mark.slow) for mode in ("jobs", "worktree"))])
def any_host(make_host, request):
    """Like `make_host`, once for each way to run."""

    def make(*features, **options):
        host = make_host(*features, **options)
        host.flags = MODES[request.param]
        return host

    return make
