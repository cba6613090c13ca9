"""The services that a project's files name, as lines for agent.yaml. The recipes are in templates/services.yaml."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from pawl.workspace.files import Files
from pawl.workspace.globs import matches
from pawl.workspace.places import top_of
from pawl.workspace.services import server_folders

# Where two give a value, the earlier counts. A real .env is never read, since agent.yaml is committed.
CI = ("/.github/workflows/*.y*ml", "/.gitlab-ci.yml", "/.circleci/config.yml", "/.travis.yml")
SETTINGS = (
    "*compose*.y*ml",
    "{.env,env}{.*,}.{example,sample,template,dist}",
    "/{tox.ini,pytest.ini,setup.cfg,pyproject.toml,package.json}",
    "{conftest,*settings*,config}.py",
    "**/settings/*.py",
    "**/config/{database,cable}.yml",
    "schema.prisma",
    "{knexfile,*.config}.{js,ts,mjs,cjs}",
    "**/{test,tests,__tests__,spec}/{__init__,base,*helper*,*setup*}.{py,js,ts,rb}",
)
NOT_THE_PROJECT = ("{doc,docs,example,examples,fixtures,testdata,vendor,node_modules}/",)
# A variable's last word, and the value that it stands for.
WORDS = {
    **{word: word for word in ("HOST", "PORT", "USER", "PASSWORD", "DB", "URL")},
    "HOSTNAME": "HOST",
    "SERVER": "HOST",
    "USERNAME": "USER",
    "PASS": "PASSWORD",
    "NAME": "DB",
    "DBNAME": "DB",
    "DATABASE": "DB",
    "URI": "URL",
    "DSN": "URL",
}
# Between a variable and its value: `A: b`, `A=b`, `get("A", "b")`, `env("A", default="b")`, `env.A || "b"`, `${A:-b}`.
IS = r"""(?:(?:: | *=|:-|(?:["'][])])? *(?:\|\||\?\?|or )) *["']?|["'],\s*(?:default *= *)?["'])"""
PLAIN = r"\w[\w-]*"  # safe in a command and in SQL
# After a URL's scheme: its user, its host and port, which may hold a `${{ template }}`, and its database.
ADDRESS = rf"""(?:({PLAIN})?[^@\s]*@)?(?:\{{[^}}\n]*\}}|[^/\s"'])*(?:/({PLAIN}))?"""
Recipe = Mapping[str, Any]


def propose(root: Path) -> list[str]:
    text = _project_text(root)
    recipes = yaml.safe_load((Path(__file__).parent / "templates/services.yaml").read_text("utf-8"))
    named = [each for each in recipes if re.search(rf"{each['named_by']}|\b({each['scheme']})(\+\w+)?://", text)]
    path = os.pathsep.join([*os.get_exec_path(), *server_folders()])
    services: dict[str, Any] = {}
    claimed: set[str] = set()
    for recipe in named:
        if recipe["name"] not in services and all(shutil.which(each, path=path) for each in recipe["programs"]):
            services[recipe["name"]] = _service(recipe, text, claimed)
            claimed |= services[recipe["name"]]["env"].keys()
    lines = ["services: # each sandbox starts its own, empty", *_as_yaml(services)] if services else []
    absent = dict.fromkeys(each["name"] for each in named if each["name"] not in services)
    return lines + [f"# The project names {name}. Install it, and `pawl doctor` proposes a service." for name in absent]


def _project_text(root: Path) -> str:
    """The kit's own files, and the repository's CI and compose files above it. Comments are left out."""
    top = top_of(root)
    above, own = Files(top).list(), Files(root).list()
    paths = [top / path for path in above if matches(CI, path)]
    paths += [root / path for glob in SETTINGS for path in own if matches([glob], path) and _is_own(path)]
    paths += [top / path for path in above if matches([f"/{SETTINGS[0]}"], path)]
    text = "\n".join(path.read_text("utf-8", "replace") for path in paths if path.is_file())
    return re.sub(r"(?m)^\s*(#|//).*", "", text)


def _is_own(path: str) -> bool:
    return not matches(NOT_THE_PROJECT, path)


def _service(recipe: Recipe, text: str, claimed: set[str]) -> dict[str, Any]:
    """`claimed` are the variables of other services."""
    named = re.findall(rf"\b((?:[A-Z]+_)*(?:{'|'.join(recipe['prefixes'])})(?:TEST_)?({'|'.join(WORDS)}))\b", text)
    variables = {name: WORDS[word] for name, word in named if name not in claimed}
    url = rf"((?:jdbc:)?(?:{recipe['scheme']})(?:\+\w+)?)://{ADDRESS}"
    urls = list(re.finditer(rf"(?:\b([A-Z][A-Z0-9_]*){IS})?{url}", text))
    written = {
        "USER": [*_written(variables, "USER", text), *(found[3] for found in urls if found[3])],
        "DB": [*_written(variables, "DB", text), *(found[4] for found in urls if found[4])],
    }
    values = {"HOST": "127.0.0.1", "PORT": "$PORT", **recipe["values"]}
    values |= {word: found[0] for word, found in written.items() if found and word not in recipe["fixed"]}
    values["DATABASES"] = " ".join(dict.fromkeys([values["DB"], *written["DB"]]))
    values["URL"] = values["URL"].format_map(values)
    service = {key: _filled(value, values) for key, value in recipe["service"].items()}
    env = service["env"] | {name: values[word] for name, word in variables.items()}
    for name, scheme, _, database in reversed([found.groups() for found in urls]):
        if name and name not in claimed:
            address = recipe["values"]["URL"].format_map(values | {"DB": database or values["DB"]})
            env[name] = f"{scheme}://{address.partition('://')[2]}"
    return service | {"env": env}


def _written(variables: Mapping[str, str], word: str, text: str) -> list[str]:
    """The values that the project gives such variables, in their order, where they are no expression."""
    names = "|".join(name for name in variables if variables[name] == word)
    return re.findall(rf"(?m)\b(?:{names}){IS}({PLAIN})(?=[\"'}}]|\s*$| +#)", text) if names else []


def _filled(value: Any, values: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _filled(each, values) for name, each in value.items()}
    return value.format_map(values) if isinstance(value, str) else value


def _as_yaml(services: Mapping[str, Any]) -> list[str]:
    """Indented under its key, with scripts as blocks and the double quotes that Prettier wants."""

    class Dumper(yaml.SafeDumper):
        def choose_scalar_style(self) -> str:
            assert isinstance(self.event, yaml.ScalarEvent)
            return "|" if "\n" in self.event.value else (super().choose_scalar_style() or "").replace("'", '"')

    return [f"  {line}" for line in yaml.dump(services, Dumper=Dumper, sort_keys=False, width=1000).splitlines()]
