"""What the sandbox hides: the user's credentials, and the sockets through which a command could act outside it."""

import os
import pwd
import re
from contextlib import suppress
from pathlib import Path

IN_HOME = """
    .ssh .gnupg .password-store .local/share/keyrings .pki Library/Keychains .netrc .git-credentials .vault-token
    .aws .azure .oci .kube .docker .terraform.d/credentials.tfrc.json .pgpass .my.cnf .pypirc .gem/credentials
    .cargo/credentials .cargo/credentials.toml .local/share/uv/credentials .cache/huggingface/token
    .cache/huggingface/stored_tokens .anthropic .claude .claude.json .codex .gemini .mozilla .env
    .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .bash_history .zsh_history .python_history .psql_history
"""
IN_CONFIG = """
    gh glab-cli hub git/credentials gcloud doctl op rclone sops containers/auth.json pypoetry/auth.toml anthropic
    github-copilot google-chrome chromium BraveSoftware fish
"""
NAMED_BY = """
    XDG_RUNTIME_DIR GNUPGHOME NETRC PGPASSFILE KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR CLAUDE_CONFIG_DIR XAUTHORITY
    AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE
    GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG ANTHROPIC_CONFIG_DIR ANTHROPIC_IDENTITY_TOKEN_FILE
"""
# These also say which registry to use, so they are hidden only when they hold a login.
REGISTRY_SETTINGS = """
    .npmrc .yarnrc.yml .bunfig.toml .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .m2/settings.xml
"""
LOGIN = re.compile(rb"_auth|AuthToken|AuthIdent|password|token *=|://[^/@\s]+@")


def credentials(installing: bool = False) -> list[Path]:
    """An install is shown the package managers' settings, since a private registry needs the login in them."""
    homes = {Path.home()}
    with suppress(KeyError):  # a container's user may have no account
        homes.add(Path(pwd.getpwuid(os.getuid()).pw_dir))
    configs = {home / ".config" for home in homes} | {
        Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    }
    names = [f"{home}/{name}" for home in homes for name in IN_HOME.split()]
    names += [f"{config}/{name}" for config in configs for name in IN_CONFIG.split()]
    names += [name for variable in NAMED_BY.split() for name in os.environ.get(variable, "").split(os.pathsep)]
    if not installing:
        names += filter(holds_login, (f"{Path.home()}/{name}" for name in REGISTRY_SETTINGS.split()))
    found = {Path(name).resolve() for name in ("/run", *names) if os.path.exists(name)}
    return list(found - homes - {Path("/tmp"), Path(os.devnull)})


def holds_login(name: str) -> bool:
    try:
        return bool(LOGIN.search(Path(name).read_bytes()))
    except OSError:
        return False


def host_sockets() -> list[Path]:
    """A read-only mount does not stop a connection, so each socket that is in sight has to be covered."""
    try:
        rows = [row.split(maxsplit=7) for row in Path("/proc/net/unix").read_bytes().splitlines()]
    except OSError:
        return []
    names = {os.fsdecode(row[7]) for row in rows if row[7:] and row[7].startswith(b"/")}
    return [path for name in names if os.path.exists(name) and (path := Path(name).resolve()).is_socket()]
