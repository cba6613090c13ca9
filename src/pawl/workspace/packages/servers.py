"""Telling from a project's files how its web server is started."""

import re
from pathlib import Path

from pawl.workspace.packages.detection import detect
from pawl.workspace.packages.reading import file_matches, read_manifest

URL = "http://127.0.0.1:$PORT"
# What a package script runs, and the flags that put it on PORT. SvelteKit and Remix run Vite.
DEVELOPMENT_SERVERS = {
    r"next( dev)?": "--hostname 127.0.0.1 --port $PORT",
    r"nux[ti] dev|astro dev|ng serve|webpack serve|vue-cli-service serve": "--host 127.0.0.1 --port $PORT",
    r"vite( dev| serve)?|react-router dev": "--host 127.0.0.1 --port $PORT --strictPort",
    r"react-scripts start": "",
}
NODE_SERVERS = {"express", "fastify", "koa", "hono", "@hapi/hapi", "@nestjs/core", "http-server", "serve"}
PYTHON_SERVERS = {
    "FastAPI": "python -m uvicorn {} --host 127.0.0.1 --port $PORT",
    "Flask": "python -m flask --app {} run --host 127.0.0.1 --port $PORT",
}
PYTHON_MODULES = ("main.py", "app.py", "server.py", "api.py", "wsgi.py", "asgi.py", "__init__.py")
NOT_THE_APP = {"test", "tests", "doc", "docs", "example", "examples", "venv", "node_modules"}


def detect_serve(root: Path) -> dict[str, str] | None:
    """A back end comes first: where a project has both, Vite only builds its assets."""
    if command := _rails(root) or _django(root) or _python(root):
        return {"command": command, "url": URL}
    return _node(root)


def _rails(root: Path) -> str | None:
    return "bin/rails server --binding 127.0.0.1 --port $PORT" if (root / "bin/rails").is_file() else None


def _django(root: Path) -> str | None:
    if not file_matches(root / "manage.py", b"django"):
        return None
    return "python manage.py migrate --noinput && python manage.py runserver --noreload 127.0.0.1:$PORT"


def _python(root: Path) -> str | None:
    paths = [
        path for above in ("", "*/", "src/*/") for name in PYTHON_MODULES for path in sorted(root.glob(above + name))
    ]
    for path in paths:
        parts = [part for part in path.relative_to(root).with_suffix("").parts if part != "__init__"]
        if not (parts and path.is_file() and all(map(str.isidentifier, parts))) or NOT_THE_APP.intersection(parts):
            continue
        source = "PYTHONPATH=src " if parts[0] == "src" and parts[1:] else ""
        module = ".".join(parts[1:] if source else parts)
        text = path.read_text(errors="replace")
        for framework, command in PYTHON_SERVERS.items():
            made = rf"(?:\w+\.)?{framework}\("
            if found := re.search(rf"^(\w+)(?: *: *[\w.]+)? *= *{made}", text, re.MULTILINE):
                return source + command.format(f"{module}:{found[1]}")
            if re.search(rf"(?s)\bdef create_app\(.*= *{made}", text):
                factory = " --factory" if framework == "FastAPI" else ""
                return source + command.format(f"{module}:create_app{factory}")
    return None


def _node(root: Path) -> dict[str, str] | None:
    manifest = read_manifest(root / "package.json")
    if not isinstance(scripts := manifest.get("scripts"), dict):
        return None
    manager = next((each.name for each in detect(root) if each.language == "node"), "npm")
    # An app that reads PORT itself may listen on either of localhost's addresses.
    own = {"command": f"{manager} run start", "url": "http://localhost:$PORT"}
    for name in ("dev", "start", "serve"):
        for program, flags in DEVELOPMENT_SERVERS.items():
            if re.search(rf"(^|&& |=\S+ )({program})( -[^&|;]*)?$", str(scripts.get(name, "")).strip()):
                separator = " -- " if manager == "npm" else " "
                return {"command": f"{manager} run {name}{separator + flags if flags else ''}", "url": URL}
    if not (start := str(scripts.get("start", ""))):
        return None
    files = [root / word for word in start.split() if re.search(r"\.[cm]?[jt]s$", word)]
    listens = any(file_matches(file, rb"\.listen\(|\b(Bun|Deno)\.serve\(") for file in files)
    return own if listens or NODE_SERVERS.intersection(manifest.get("dependencies") or ()) else None
