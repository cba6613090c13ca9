"""Telling how a project's server starts, and what `pawl init` writes for it."""

import json

import pytest
from repos import put

from pawl.commands.init import drop_in
from pawl.kit.load import Kit
from pawl.workspace.packages.servers import detect_serve

ON_PORT = "--host 127.0.0.1 --port $PORT"


def package(dependencies=(), **scripts):
    return {"package.json": json.dumps({"scripts": scripts, "dependencies": dict.fromkeys(dependencies, "*")})}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (package(dev="vite", build="vite build"), f"npm run dev -- {ON_PORT} --strictPort"),
        (package(dev="vite dev") | {"pnpm-lock.yaml": ""}, f"pnpm run dev {ON_PORT} --strictPort"),
        (package(dev="next dev --turbopack", start="next start"), "npm run dev -- --hostname 127.0.0.1 --port $PORT"),
        (package(dev="nuxt dev"), f"npm run dev -- {ON_PORT}"),
        (package(dev="astro dev"), f"npm run dev -- {ON_PORT}"),
        (package(start="ng serve"), f"npm run start -- {ON_PORT}"),
        (package(start="react-scripts start"), "npm run start"),
        (package(["express"], start="node ."), "npm run start"),
        (package(start="node src/a.js") | {"src/a.js": "server.listen(process.env.PORT)"}, "npm run start"),
        (package(dev="vite") | {"bin/rails": ""}, "bin/rails server --binding 127.0.0.1 --port $PORT"),
        ({"manage.py": "import django"}, "python manage.py runserver --noreload 127.0.0.1:$PORT"),
        ({"app.py": "site = flask.Flask(__name__)"}, f"python -m flask --app app:site run {ON_PORT}"),
        ({"shop/__init__.py": "def create_app():\n  a = Flask('')"}, f"--app shop:create_app run {ON_PORT}"),
        ({"src/a/main.py": "app: FastAPI = FastAPI()"}, f"PYTHONPATH=src python -m uvicorn a.main:app {ON_PORT}"),
    ],
)
def test_the_usual_frameworks_are_detected(tmp_path, files, command):
    put(tmp_path, files)
    assert detect_serve(tmp_path)["command"].endswith(command)


@pytest.mark.parametrize(
    "files",
    [
        package(start="node cli.js") | {"cli.js": "console.log(1)"},
        package(dev="vite build --watch", test="vitest"),
        {"examples/app.py": "app = Flask(__name__)", "main.py": "print(1)"},
        {"package.json": "{"},
    ],
)
def test_a_project_that_is_no_web_app_has_no_server(tmp_path, files):
    put(tmp_path, files)
    assert detect_serve(tmp_path) is None


def test_init_writes_what_it_detects_and_auto_in_an_empty_folder(tmp_path):
    put(tmp_path, {"site/package.json": package(dev="vite")["package.json"], "lib/pyproject.toml": "", "new/a.md": ""})
    site, lib, new = (Kit(drop_in(tmp_path / name, claude=False).root) for name in ("site", "lib", "new"))
    assert site.settings["serve"] == detect_serve(site.root)
    assert "# kits: [web]" in (site.root / "agent.yaml").read_text()
    assert lib.settings["serve"] is None and new.settings["serve"] == "auto"
