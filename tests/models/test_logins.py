"""Each way to log in, what is asked for when one is missing, and who may see it."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from services import SECRET, Anthropic, Bedrock, BedrockRuntime, Vertex

from pawl.core import extras
from pawl.core.errors import PawlError
from pawl.core.redact import find_secrets, redact
from pawl.core.settings import Sandbox
from pawl.kit.load import Kit
from pawl.models.conversation import Conversation
from pawl.models.provider import ModelError, Query
from pawl.models.providers import Providers
from pawl.testing import Turn, say
from pawl.workspace.environment import clean_environment
from pawl.workspace.sandbox.policy import access, make_policy


@pytest.fixture
def stack(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with ExitStack() as stack:
        yield stack


def main(**settings):
    return Providers(Kit(Path.home(), settings).settings).main


def greet(provider):
    with closing(provider):
        provider.check_key()
        return hello(provider)


def hello(provider):
    return provider.send(Query(Conversation("Be brief.", [], "Hello."), 100))["content"][-1]["text"]


def failure(provider):
    with pytest.raises(ModelError) as caught:
        hello(provider)
    return caught.value.cure, caught.value.billed


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    path.chmod(0o600)


def profile(name):
    folder = Path.home() / ".config/anthropic"
    save(folder / f"configs/{name}.json", {"authentication": {"type": "user_oauth"}})
    save(folder / f"credentials/{name}.json", {"type": "oauth_token", "access_token": SECRET})


def workload():
    ids = {"ANTHROPIC_FEDERATION_RULE_ID": "fdrl_dummy", "ANTHROPIC_ORGANIZATION_ID": "dummy"}
    os.environ.update(ids, ANTHROPIC_IDENTITY_TOKEN="dummy.identity.token")


@pytest.mark.parametrize("way", ["token", "named profile", "active profile", "workload identity"])
def test_each_of_the_sdks_logins_works_without_a_key(stack, way):
    os.environ["ANTHROPIC_BASE_URL"] = stack.enter_context(Anthropic([say("Hi.")])).url
    match way:
        case "token":
            os.environ["ANTHROPIC_AUTH_TOKEN"] = SECRET
        case "named profile":
            profile("work")
            os.environ["ANTHROPIC_PROFILE"] = "work"
        case "active profile":
            profile("default")
        case "workload identity":
            workload()
    assert greet(main()) == "Hi."


def test_a_token_that_is_refused_is_exchanged_again_once(stack):
    service = stack.enter_context(Anthropic())
    service.login = "another"
    os.environ["ANTHROPIC_BASE_URL"] = service.url
    workload()
    with pytest.raises(ModelError, match="Check ANTHROPIC_FEDERATION_RULE_ID"):
        greet(main())
    assert [path.split("/")[-1] for path in service.paths] == ["token", "messages"] * 2


def test_a_profile_that_is_missing_is_named(stack):
    os.environ["ANTHROPIC_PROFILE"] = "gone"
    with pytest.raises(PawlError, match=r"(?s)gone.*Check ANTHROPIC_PROFILE"):
        main().check_key()


@pytest.mark.parametrize("way", ["key", "profile"])
def test_bedrock_takes_a_key_or_a_profile_and_passes_its_own_ids_on(stack, way):
    service = stack.enter_context(Bedrock([say("Hi.")]))
    os.environ["ANTHROPIC_BEDROCK_MANTLE_BASE_URL"] = f"{service.url}/anthropic"
    if way == "key":
        os.environ.update(AWS_BEARER_TOKEN_BEDROCK=SECRET, AWS_REGION="us-east-1")
    else:
        login = f"[default]\nregion=us-east-1\naws_access_key_id=DUMMY\naws_secret_access_key={SECRET}\n"
        save(Path.home() / ".aws/config", login)
    assert greet(main(provider="bedrock", model="anthropic.claude-opus-5-6")) == "Hi."
    assert service.bodies[0]["model"] == "anthropic.claude-opus-5-6"


def test_an_inference_profile_goes_to_bedrocks_runtime_endpoint_but_never_around_a_gateway(stack):
    service = stack.enter_context(BedrockRuntime([say("Hi.")]))
    os.environ.update(service.env)
    assert greet(main(provider="bedrock", model="global.anthropic.claude-opus-5-6")) == "Hi."
    service.login = Bedrock.login  # a plain name goes to Mantle, and is signed for that
    with pytest.raises(ModelError, match=r"`model: global\.anthropic\.claude-opus-5-6`"):
        greet(main(provider="bedrock", model="opus"))
    del os.environ["ANTHROPIC_BEDROCK_BASE_URL"]
    with main(provider="bedrock", model="global.anthropic.claude-opus-5-6").connect() as client:
        assert str(client.base_url) == f"{service.url}/anthropic/"


def test_aws_keys_that_expire_are_waited_for_and_read_again(stack):
    def log_in(key):
        keys = f"aws_access_key_id={key}\naws_secret_access_key={SECRET}\naws_session_token=for-{key}\n"
        save(Path.home() / ".aws/credentials", f"[default]\n{keys}")

    service = stack.enter_context(Bedrock([say("Hi."), say("Again.")]))
    service.bad_login = Turn(status=403, error="The security token included in the request is expired")
    # The SDK keeps a region's first login for the whole process, so no other test uses this region.
    service.login = "AWS4-HMAC-SHA256 Credential=DUMMY/"
    os.environ.update(ANTHROPIC_BEDROCK_MANTLE_BASE_URL=f"{service.url}/anthropic", AWS_REGION="eu-north-1")
    provider = stack.enter_context(closing(main(provider="bedrock")))
    log_in("STALE")
    assert failure(provider) == ("none", False)  # at the start, the user is there to hear of it
    log_in("DUMMY")
    assert hello(provider) == "Hi."
    service.login = "AWS4-HMAC-SHA256 Credential=RENEWED/"
    assert failure(provider) == ("retry", False)
    log_in("RENEWED")
    assert hello(provider) == "Again."


@pytest.mark.parametrize(
    ("provider", "variables", "named"),
    [
        ("bedrock", {}, "AWS_REGION is not set"),
        ("bedrock", {"AWS_PROFILE": "gone"}, r"\(gone\) could not be found"),
        ("vertex", {}, "CLOUD_ML_REGION is not set"),
        ("vertex", {"CLOUD_ML_REGION": "global", "GOOGLE_APPLICATION_CREDENTIALS": "gone"}, "gone was not found"),
        ("openai", {"OPENAI_BASE_URL": ""}, "has no claude-sonnet-5-6"),
    ],
)
def test_a_setting_that_is_missing_is_named(stack, provider, variables, named):
    os.environ.update(variables)
    with pytest.raises(PawlError, match=named):
        main(provider=provider).check_key()


def test_a_token_that_google_refuses_stops_the_run_unbilled(stack, monkeypatch):
    os.environ.update(stack.enter_context(Vertex()).env)
    path = Path(os.environ["GOOGLE_APPLICATION_CREDENTIALS"])
    path.write_text(path.read_text().replace('/token"', '/refused"'))
    with pytest.raises(ModelError, match="Cannot log in") as caught:
        greet(main(provider="vertex"))
    assert (caught.value.cure, caught.value.billed) == ("none", False)


@pytest.mark.parametrize("outage", ["503", "no connection"])
def test_an_outage_of_googles_token_service_is_waited_out_unbilled(stack, monkeypatch, outage):
    monkeypatch.setattr("time.sleep", lambda _: None)  # between google-auth's own three tries
    service = stack.enter_context(Vertex([say("Hi.")]))
    os.environ.update(service.env)
    provider = stack.enter_context(closing(main(provider="vertex")))
    credentials = provider.open().credentials
    if outage == "503":
        service.token_service = Turn(status=503)
    else:
        credentials._token_uri = "http://127.0.0.1:9/token"
    assert failure(provider) == ("retry", False)
    service.token_service, credentials._token_uri = Turn(), f"{service.url}/token"
    assert hello(provider) == "Hi."


@pytest.mark.parametrize(("provider", "library"), [("bedrock", "boto3"), ("vertex", "google"), ("openai", "openai")])
def test_a_missing_extra_names_the_command_for_this_installation(provider, library, monkeypatch, tmp_path):
    def fix(*missing):
        monkeypatch.setattr(extras, "find_spec", lambda module: None if module in missing else module)
        with pytest.raises(PawlError, match=f"`{provider}` extra") as caught:
            main(provider=provider).check_key()
        assert library in caught.value.fix
        return caught.value.fix

    assert f"{sys.executable} -m pip install " in fix(library)
    assert f"uv pip install --python {sys.executable} " in fix(library, "pip")
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    (tmp_path / "pipx_metadata.json").touch()
    assert "pipx inject --force pawl-kit " in fix(library, "pip")


def test_no_providers_login_reaches_a_command(tmp_path):
    names = """OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_CUSTOM_HEADERS AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
    AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK AWS_CONTAINER_CREDENTIALS_FULL_URI ANTHROPIC_IDENTITY_TOKEN"""
    files = """GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE
    AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE ANTHROPIC_CONFIG_DIR ANTHROPIC_IDENTITY_TOKEN_FILE"""
    os.environ.update(dict.fromkeys(names.split(), SECRET))
    for name in files.split():
        (tmp_path / name).touch()
        os.environ[name] = str(tmp_path / name)
    assert SECRET not in clean_environment(tmp_path).values()
    (root := tmp_path / "project").mkdir()
    layout = make_policy(root, [root], Sandbox("auto"), clean_environment(root), ()).layout
    assert {access(layout, tmp_path.resolve() / name) for name in files.split()} <= {"hidden", "scratch"}


@pytest.mark.parametrize("start", ["sk-proj-", "ABSKQmVkcm9ja0FQSUtleS", "bedrock-api-key-", "ya29.", "1//0"])
def test_each_providers_keys_are_redacted_and_never_committed(start):
    key = start + "a1B2c3" * 12
    assert redact(f"sent {key} twice") == "sent [redacted key] twice"
    assert find_secrets(f'x = "{key}"')


@pytest.mark.parametrize("name", ["AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"])
def test_a_login_with_no_known_shape_is_redacted_by_its_name(name):
    assert redact(f"{name}={SECRET}") == f"{name}=[redacted]"


@pytest.mark.slow
def test_in_the_suites_environment_no_cloud_sdk_opens_a_socket_to_look_for_a_login():
    """In a process of its own, where the hook stops any connection before it is made."""
    script = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
import boto3, google.auth
assert boto3.Session().get_credentials() is None
try:
    google.auth.default()
except google.auth.exceptions.DefaultCredentialsError:
    print("none")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "none\n")
