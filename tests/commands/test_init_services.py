"""The services that `pawl init` proposes. Empty files stand for the servers, since nothing is started."""

import shutil

import pytest
import yaml
from repos import make_repo, put

from pawl.commands import init_services
from pawl.commands.init import drop_in
from pawl.kit.load import Kit

PROGRAMS = ("initdb", "postgres", "pg_isready", "mysqld", "redis-server")
WORKFLOW = """\
jobs:
  test:
    services:
      db:
        image: postgis/postgis:16
        env:
          POSTGRES_USER: shop # the owner
          POSTGRES_DB: shop_test
    env:
      TEST_DATABASE_URL: postgresql+psycopg://shop:hunter2@localhost:${{ job.ports.db }}/other
"""
SETTINGS = """\
ENGINE = "django.db.backends.mysql"
DATABASE = [env("DB_NAME", default="blog"), os.environ["DB_PORT"], os.getenv("DB_USER", "blogger")]
CACHES = {"LOCATION": "redis://localhost/3"}
BROKER = os.environ.get("CELERY_BROKER") or "redis://cache:6379/2"
"""


@pytest.fixture
def init(tmp_path, monkeypatch):
    def run(files, programs=PROGRAMS):
        put(tmp_path / "bin", dict.fromkeys(programs, ""))
        for name in programs:
            (tmp_path / "bin" / name).chmod(0o755)
        (tmp_path / "bin/git").symlink_to(shutil.which("git"))
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))
        monkeypatch.setattr(init_services, "server_folders", list)
        root = make_repo(tmp_path / "project", files)
        drop_in(root, claude=False)
        return Kit(root).settings["services"], (root / "agent.yaml").read_text()

    return run


def test_the_cis_database_gets_its_user_names_and_variables_but_not_its_password(init):
    services, text = init({".github/workflows/ci.yml": WORKFLOW.replace("\n", "\r\n")})
    (postgres,) = services.values()
    assert "-U shop " in postgres["prepare"] and " shop_test " in postgres["prepare"] and "hunter2" not in text
    assert postgres["env"]["TEST_DATABASE_URL"] == "postgresql+psycopg://shop:$PASSWORD@127.0.0.1:$PORT/other"
    assert postgres["env"]["POSTGRES_DB"] == "shop_test" and " other " in postgres["prepare"]


def test_settings_name_services_and_the_variables_that_they_read(init):
    services, _ = init({"blog/settings/base.py": SETTINGS})
    assert services["mysql"]["env"].items() >= {"DB_NAME": "blog", "DB_PORT": "$PORT", "DB_USER": "root"}.items()
    address = "redis://127.0.0.1:$PORT"
    assert services["redis"]["env"] == {"REDIS_URL": f"{address}/0", "CELERY_BROKER": f"{address}/2"}


def test_a_server_that_is_not_installed_is_only_named(init):
    services, text = init({"compose.yaml": "services:\n  cache:\n    image: 'redis:7'\n"}, programs=["mysqld"])
    assert not services and "# The project names redis." in text


def test_comments_examples_and_a_real_env_file_propose_nothing(init):
    url = "DATABASE_URL=postgres://db/shop\n"
    services, text = init({".env.example": f"# {url}", ".env": url, "examples/compose.yaml": "image: redis\n"})
    assert not services and "services" not in text


def test_a_name_that_is_no_plain_word_enters_no_command(init):
    services, _ = init({"compose.yml": "image: postgres\nPOSTGRES_USER: a;touch b\nPOSTGRES_DB: $(touch c)\n"})
    assert "touch" not in yaml.dump(services) and services["postgres"]["env"]["POSTGRES_USER"] == "postgres"
