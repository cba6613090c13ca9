"""A kit as the runner uses it: the built-in one, those under `kits:`, and the repository's own, layered by name."""

import re
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Any

from pawl.core.errors import PawlError
from pawl.core.hooks import Hook
from pawl.core.settings import Settings
from pawl.core.text import frame, read_text
from pawl.core.tools import Tool
from pawl.kit.agents import Agents
from pawl.kit.claude_guards import guards_not_run
from pawl.kit.command_hooks import command_hooks
from pawl.kit.hooks import load_hook
from pawl.kit.mcp.servers import PREFIX, Servers
from pawl.kit.modules import is_builtin, python_files
from pawl.kit.ordered import Part, load_parts
from pawl.kit.plugins import KitFolder
from pawl.kit.rules import Rules
from pawl.kit.settings import load_settings, read_settings
from pawl.kit.skills import Skills
from pawl.kit.sources import find_kit
from pawl.workspace import globs
from pawl.workspace.places import builtin_kit

CODING_SET = (
    "read_file",
    "list_files",
    "grep",
    "edit_file",
    "write_file",
    "bash",
    "run_tests",
    "add_dependency",
    "load_skill",
    "remember",
    "recall",
    "scratchpad",
)
LOOKUP_SET = ("find_definition", "find_references", "find_symbols", "get_hover_info")
ROLE = ("agent", "goal", "out_of_scope", "tools")  # a kit asked for by name is not the repository's coding agent
MAX_PROMPT_BYTES = 100_000
IF_TOOL = r"(?s)<if ([\w-]+)>(.*?)</if>"
FRAMED = r"<data>\n\$(\w+)\n</data>"


class Kit:
    """`use` names a kit that goes on top of those under `kits:`, as `pawl ask --kit` does. `mcp` admits MCP servers."""

    def __init__(self, root: Path, overrides: Mapping[str, Any] = {}, use: str | None = None, mcp: bool = True) -> None:
        self.root, self.used, self._mcp = root, use, mcp
        listed = read_settings(root / "agent.yaml").get("kits")
        entries = [entry for entry in listed if isinstance(entry, str)] if isinstance(listed, list) else []
        self.kits = [KitFolder(builtin_kit()), *(find_kit(root, entry) for entry in [*entries, *filter(None, [use])])]
        self.folders = [kit.path for kit in self.kits]
        chosen = read_settings(self.folders[-1] / "agent.yaml") if use and not self.kits[-1].is_plugin else {}
        self.overrides = overrides  # the caller's own, such as `--model`
        overrides = {**{key: chosen[key] for key in ROLE if key in chosen}, **overrides}
        native = [kit.path for kit in self.kits if not kit.is_plugin]
        settings = load_settings([folder / "agent.yaml" for folder in (*native, root)], overrides)
        elsewhere = [str(folder) for folder in self.folders[1:] if not folder.is_relative_to(root)]  # for their scripts
        readable = (*settings.sandbox.readable, *elsewhere)
        self.settings = Settings(settings.values, settings.sandbox._replace(readable=readable))
        self.layers = [*native, root / ".pawl"]
        self._hook_warnings: list[str] = []

    @cached_property
    def skills(self) -> Skills:
        return Skills(self.root, self.kits)

    @cached_property
    def agents(self) -> Agents:
        return Agents(self.root, self.kits)

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.root)

    def reread_rules(self) -> None:
        self.rules = Rules(self.root)

    @cached_property
    def hooks(self) -> list[Hook]:
        """Those that might rewrite a call come first, so that the built-in guards judge what will really run."""
        hooks = command_hooks(self.settings["hooks"], self.root, warnings=self._hook_warnings)
        for plugin in self.kits:
            for config in plugin.hook_configs():
                hooks += command_hooks(config, self.root, plugin.path, warnings=self._hook_warnings)
        files = python_files(self.layers, "hooks").values()
        return hooks + [load_hook(path) for path in sorted(files, key=lambda path: (is_builtin(path), path.name))]

    @cached_property
    def stages(self) -> list[Part]:
        return load_parts(self.layers, "stages", "prove(ctx, candidate)", default_after="")

    @cached_property
    def phases(self) -> list[Part]:
        return load_parts(self.layers, "phases", "prompt(task)", default_after="build")

    @cached_property
    def tools(self) -> dict[str, Tool]:
        """Every tool there is, with the privilege that agent.yaml gives it."""
        tools = {**self._own_tools, **self._servers.tools}
        return {
            name: tool._replace(privilege=self._allowed.get(name) or tool.privilege) for name, tool in tools.items()
        }

    def tool(self, name: str) -> Tool:
        tools = self.tools if name.startswith(PREFIX) else self._own_tools  # which starts no server
        if name not in tools:
            raise PawlError(f"There is no tool {name}.", f"There are: {', '.join(tools)}.")
        return tools[name]

    def offered(self, *extra: str) -> list[Tool]:
        """The allow-list, then `extra`, then the ways to end a session."""
        ends = ["complete_task", "give_up", *(["refuse"] if self.settings["out_of_scope"] else [])]
        return [self.tools[name] for name in dict.fromkeys([*self._allowed, *extra, *ends])]

    def offered_for_feature(self, *extra: str, may_ask: bool = True) -> list[Tool]:
        """With `ask_user` too, unless agent.yaml lists the tools and leaves that one out."""
        asking = ["ask_user"] if self.settings["tools"] is None else []
        return [tool for tool in self.offered(*asking, *extra) if may_ask or tool.name != "ask_user"]

    def prompt(self, name: str, tools: Collection[str] | None = None, /, **values: object) -> str:
        """A value that the file puts between data tags gets tags that it cannot close.

        Text between `<if TOOL>` and `</if>` is kept only if that is among `tools`, by default agent.yaml's.
        """
        offered = self._listed if tools is None else tools
        template = re.sub(IF_TOOL, lambda part: part[2] if part[1] in offered else "", self._prompts[name])
        for key in set(re.findall(FRAMED, template)).intersection(values):
            template = template.replace(f"<data>\n${key}\n</data>", f"${{framed_{key}}}")
            values[f"framed_{key}"] = frame(str(values[key]))
        return Template(template).safe_substitute(values).strip()

    def load(self) -> list[str]:
        """Read everything now, before a model can touch it. Returns the warnings."""
        globs.check(self.settings["protect"])
        _ = self.tools, self.hooks, self.stages, self.phases, self._prompts, self.rules.always()
        return [
            *self.skills.warnings,
            *self.agents.warnings,
            *self.agents.misspelt(self.tools),
            *self.rules.warnings,
            *self._hook_warnings,
            *self._servers.warnings,
            *self.notes(),
        ]

    def notes(self) -> list[str]:
        """What is set up for Claude Code and unused here. Under `engine: claude-code`, it runs its guards itself."""
        is_claudes = self.settings.engine.is_claude_code
        guards = [] if is_claudes else guards_not_run(self.root, self.settings["hooks"])
        return [*guards, *self._servers.notes]

    @cached_property
    def _tool_files(self) -> dict[str, Path]:
        return python_files(self.layers, "tools")

    @cached_property
    def _own_tools(self) -> dict[str, Tool]:
        from pawl.kit.tools import load_tool

        tools = {name: load_tool(path) for name, path in self._tool_files.items()}
        for name, privilege in self._listed.items():
            if name in tools:
                tools[name] = tools[name]._replace(privilege=privilege or tools[name].privilege)
            elif not name.startswith(PREFIX):
                raise PawlError(f"agent.yaml lists a tool {name} that no kit has.", f"There are: {', '.join(tools)}.")
        return tools

    @cached_property
    def _servers(self) -> Servers:
        return Servers(self.root, self.settings["mcp_servers"] if self._mcp else None)

    @cached_property
    def _listed(self) -> dict[str, Any]:
        """The names under `tools:`, each with the privilege that overrides its own, or None."""
        listed = self.settings["tools"]
        if listed is None:
            builtin = python_files([builtin_kit()], "tools")
            added = [name for name, path in self._tool_files.items() if not is_builtin(path) and name not in builtin]
            lookups = LOOKUP_SET if self.settings["language_servers"] else ()
            listed = [*CODING_SET, *lookups, *(["delegate"] if self.agents.custom else []), *added]
        entries = [{"name": entry} if isinstance(entry, str) else entry for entry in listed]
        return {entry["name"]: entry.get("privilege") for entry in entries}

    @cached_property
    def _allowed(self) -> dict[str, Any]:
        """The same, with the MCP servers' tools as they turned out to be."""
        own = {name: privilege for name, privilege in self._listed.items() if name in self._own_tools}
        if self.settings["tools"] is None:
            return own | dict.fromkeys(self._servers.tools)
        return own | self._servers.choose({name: given for name, given in self._listed.items() if name not in own})

    @cached_property
    def _prompts(self) -> dict[str, str]:
        files = (file for layer in self.layers for file in (layer / "prompts").glob("*.md"))
        return {file.stem: read_text(file, MAX_PROMPT_BYTES) for file in files}
