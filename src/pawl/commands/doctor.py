"""A run's initialisation, shown instead of acted on: `pawl doctor` and `pawl run --dry-run`. Neither commits."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pawl.commands.doctor_checks import check_findings
from pawl.commands.init_services import propose
from pawl.commands.proof_times import measure
from pawl.commands.stage_costs import assumed_costs
from pawl.core.errors import PawlError
from pawl.core.journal import Journal, Listener
from pawl.core.spans import recording
from pawl.core.text import some
from pawl.engines.readiness import check_engine, engine_notice
from pawl.engines.run import new_session
from pawl.features.current import current_list
from pawl.features.feature import Feature
from pawl.features.selection import todo
from pawl.kit.load import Kit
from pawl.kit.settings import read_settings
from pawl.models.provider import Provider, Query
from pawl.models.request import request_body
from pawl.proof.baseline import Baseline
from pawl.proof.evidence import EvidenceRunner
from pawl.proof.gaps import check_gaps
from pawl.proof.reasons import reason_of
from pawl.proof.sandbox_gaps import check_sandbox
from pawl.runner import preflight
from pawl.runner.attempt import Attempt, assignment, next_phase, open_site
from pawl.runner.commit_hooks import check_hooks
from pawl.runner.inputs import hooked_plan, split_changes
from pawl.runner.ladder import check_rungs, ladder_warnings, rungs
from pawl.runner.messages import PLAN
from pawl.runner.phase import check_kit
from pawl.runner.progress import Progress
from pawl.runner.site import Site
from pawl.session.runtime import Runtime
from pawl.workspace.app import NOT_STARTED, AppDown, AppShell, NoApp
from pawl.workspace.branch import Branch
from pawl.workspace.checkout import HOOKS, Checkout
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.git import Repo
from pawl.workspace.lock import exclusive
from pawl.workspace.packages.servers import detect_serve
from pawl.workspace.places import state_dir
from pawl.workspace.sandbox.backends import find_backend
from pawl.workspace.services import ServiceShell

MOST_FAILURES = 50


class Finding(NamedTuple):
    check: str
    result: Literal["ok", "warning", "problem"]
    detail: str = ""
    fix: str = ""


def examine(root: Path) -> Iterator[Finding]:
    try:
        runtime, repo = Runtime.of(Kit(root), Journal()), Repo(root)
        features = current_list(root, runtime.kit.settings["feature_list"])
    except PawlError as error:
        yield Finding("set-up", "problem", error.problem, error.fix)
        return
    settings, provider, open_features = runtime.kit.settings, runtime.providers.main, todo(features)
    yield Finding("list", "ok", f"{len(open_features)} of {len(features.features)} open")
    kit = _try("kit", lambda: check_kit(runtime.kit))
    yield kit
    if kit.result == "ok":
        yield from (Finding("kit", "warning", warning) for warning in runtime.kit.load())
    enforced = (f"{key} {value:g}" for key, value in settings.rails._asdict().items() if value and key != "asked")
    yield Finding("enforced", "ok", ", ".join(enforced))
    for sentence in (*settings.rails.asked, *settings["evaluation"]["asked"], *settings["out_of_scope"]):
        yield Finding("only asked", "ok", sentence)
    written = read_settings(root / "agent.yaml")
    if "existing_tests" not in written and settings["existing_tests"] == "frozen":
        yield Finding("existing tests", "ok", "frozen; `existing_tests: flag` lets a feature change them, and flags it")
    if "strength" not in written and not settings["strength"]:
        yield Finding("strength", "ok", "off; `strength: true` flags tests that pass when the new code is broken")
    if "review" not in written and not settings["review"]:
        yield Finding("review", "ok", "off; `review: true` has a second agent check each requirement against the diff")
    yield _try("engine", lambda: check_engine(settings))
    if not settings.engine.is_pawls:
        yield Finding("engine", "warning", engine_notice(settings))
    if settings.engine.is_pawls:
        yield _try("price", lambda: provider.price, provider.name)
        key = _try("key", provider.check_key)
        yield key
        if key.result == "ok" and not provider.local:
            yield _service(provider)
    yield from _ladder(runtime, open_features)
    yield _try("git", lambda: preflight.check_git(repo))
    identity = _try("identity", lambda: preflight.check_identity(repo))
    yield identity
    if identity.result == "ok":
        yield _try("signing", lambda: preflight.check_signing(repo))
    yield _try("tree", lambda: preflight.check_tree(repo, EvidenceRunner(root, settings, features.features)))
    if settings.sandbox.mode == "off":
        yield Finding("sandbox", "warning", "It is off, so a command can do whatever you can.")
    else:
        yield (sandbox := _try("sandbox", lambda: find_backend().name))
        if sandbox.result == "problem":
            return
    with exclusive(root, "doctor"), ExitStack() as stack:
        try:
            checkout = stack.enter_context(_trial_checkout(runtime.kit))
        except PawlError as error:
            yield Finding("init.sh", "problem", error.problem, error.fix)
            return
        yield Finding("init.sh", "ok")
        start = checkout.record.head
        if absent := preflight.not_brought_along(checkout):
            yield Finding("checkout", "warning", absent)
        if failure := preflight.failing_build(checkout):
            yield Finding("build", "warning", failure)
        yield from (services := list(_services(checkout)))
        if any(finding.result == "problem" for finding in services):
            return
        yield from _app(checkout, open_features)
        try:
            yield from _tests(checkout, features.features, open_features)
        except PawlError as error:
            yield Finding("tests", "problem", error.problem, error.fix)
        yield from (Finding(*fields) for fields in check_findings(checkout))
        if repo.has_hook(*HOOKS):
            yield _try("hooks", lambda: _try_hooks(checkout, start), "your commit hooks let Pawl commit here")


def preview(root: Path, overrides: Mapping[str, Any], only: Sequence[str], listener: Listener) -> dict[str, Any]:
    """The order of work, the first session's request, and how long the parts of a proof take."""
    runtime = Runtime.of(Kit(root, overrides), Journal())
    kit, provider = runtime.kit, runtime.providers.main
    features = current_list(root, kit.settings["feature_list"])
    order = todo(features, only)
    shown: dict[str, Any] = {"order": [feature.id for feature in order], "model": provider.name}
    if not order:
        return shown
    if kit.settings.engine.is_pawls:
        _ = provider.price  # refuses a model that has none
    check_rungs(runtime, order, keys=False)
    kit.load()
    preflight.check_test_command(EvidenceRunner(root, kit.settings), order)
    with exclusive(root, "run --dry-run"), _trial_checkout(kit, listener) as checkout:
        first = Attempt(order[0], Progress(), checkout.record.head, features.features, rungs(runtime, order[0])[0])
        site = open_site(runtime, checkout, first)
        times, request = measure(site.bench, order), _first_request(site)
    price = None if not kit.settings.engine.is_metered else site.provider.price
    texts = [request["system"][0]["text"], *(block["text"] for block in request["messages"][0]["content"])]
    return shown | {
        "prompt": "\n\n".join(texts),
        "tools": [tool["name"] for tool in request.get("tools", ())],
        "request_bytes": len(json.dumps(request, separators=(",", ":"))),
        "suite_seconds": round(site.bench.before.seconds, 1),
        "times": times,
        "models": list(dict.fromkeys(rung.model for feature in order for rung in rungs(runtime, feature))),
        "assumed_usd_a_feature": assumed_costs(kit.settings, price),
        "warnings": ladder_warnings(runtime),
        "max_cost_usd": kit.settings.rails.max_cost_usd,
    }


@contextmanager
def _trial_checkout(kit: Kit, *listeners: Listener) -> Iterator[Checkout]:
    """What a run would start from. Its baseline is stored by tree, so that run need not measure it again."""
    repo = Repo(kit.root)
    branch = Branch(repo)
    plan = split_changes(kit.root, kit.settings, repo.status()[0])[0]
    commit = [branch.head(), *branch.waiting()][-1]
    if plan or not commit:
        commit = repo.store(repo.with_files(commit, plan), commit, PLAN)
    journal = Journal()
    journal.listeners += listeners
    with (
        recording(journal, state_dir(kit.root)),
        Checkouts(repo, kit.settings) as checkouts,
        checkouts.lease(commit) as checkout,
    ):
        yield checkout


def _first_request(site: Site) -> dict[str, Any]:
    phase = next_phase(site, Progress())
    assert phase
    given = assignment(site, phase, Progress())
    site.bench.checkout.track("")  # there is no work to save
    session = new_session(site.runtime, given)
    with closing(session.resources):
        session.open()
    return request_body(given.provider.name, Query(session.state.conversation, given.provider.max_tokens))


def _ladder(runtime: Runtime, open_features: Sequence[Feature]) -> Iterator[Finding]:
    steps = ", then ".join(f"{rung.model} {rung.effort or ''}".strip() for rung in rungs(runtime, Feature("")))
    if not runtime.kit.settings["ladder"] and "ladder" not in read_settings(runtime.kit.root / "agent.yaml"):
        steps = "none; `ladder: [{effort: low}, {effort: high}]` tries each feature cheaply first"
    yield _try("ladder", lambda: check_rungs(runtime, open_features), steps)
    yield from (Finding("ladder", "warning", warning) for warning in ladder_warnings(runtime))


def _service(provider: Provider) -> Finding:
    try:
        with closing(provider):
            doubt = provider.probe()
    except PawlError as error:
        return Finding("service", "problem", error.problem, error.fix)
    if doubt:
        return Finding("service", "warning", f"The login and {provider.name} are untried.", doubt)
    return Finding("service", "ok", f"it accepts the login and {provider.name}")


def _services(checkout: Checkout) -> Iterator[Finding]:
    if not checkout.settings["services"]:
        if "services" not in read_settings(checkout.user.root / "agent.yaml") and (lines := propose(checkout.root)):
            yield Finding("services", "ok", "off; for agent.yaml:", "\n".join(lines))
        return
    with ServiceShell(checkout.root, checkout.settings) as shell:
        try:
            shell.start_services()
        except PawlError as error:
            yield Finding("services", "problem", error.problem, error.fix)
            return
        for each in shell.services:
            moved = each.port not in (0, shell.ports[each.name])
            where = f", but here not on {each.port}, so the project must read its port from `env`" if moved else ""
            yield Finding("services", "ok", f"{each.name} is ready{where}")


def _app(checkout: Checkout, open_features: Sequence[Feature]) -> Iterator[Finding]:
    if not checkout.settings["serve"]:
        if detect_serve(checkout.root):
            yield Finding("serve", "ok", "off; `serve: auto` runs the app for sessions and proofs")
        return
    try:
        with AppShell(checkout.root, checkout.settings) as shell:
            finding = Finding("serve", "ok", f"the app answered at {shell.serve()}")
    except NoApp as absent:
        finding = Finding("serve", "ok", str(absent))
    except AppDown as down:
        is_to_come = any(feature.traits.sets_up for feature in open_features)
        fix = "Unless a feature is to write the app, mend it or correct `serve` in agent.yaml."
        finding = Finding("serve", "warning" if is_to_come else "problem", str(down), fix)
    yield finding


def _tests(checkout: Checkout, listed: Sequence[Feature], open_features: Sequence[Feature]) -> Iterator[Finding]:
    proof = EvidenceRunner(checkout.root, checkout.settings, listed)
    preflight.check_test_command(proof, open_features)
    with proof.shell() as shell:
        survey = proof.survey(shell)
    check_sandbox(checkout, proof, survey)
    preflight.check_report(survey, open_features)
    gaps = check_gaps(proof, survey, open_features)
    Baseline(checkout, proof, checkout.record.tree).keep(survey)
    counts = f"{len(survey.passed)} pass and {len(survey.failures)} fail, in {survey.seconds:.1f} s"
    if failing := proof.unexpected(survey):
        lines = some((f"{id}: {reason_of(survey.failures[id])}" for id in failing), MOST_FAILURES, "\n")
        fix = "No feature is held to these. If they pass for you, init.sh may lack a step."
        yield Finding("tests", "warning", f"{counts}\n{lines}", fix)
    else:
        yield Finding("tests", "ok", counts)
    yield from (Finding("tests", "warning", gap) for gap in gaps if not gap.startswith(NOT_STARTED))


def _try_hooks(checkout: Checkout, start: str) -> None:
    """`start` has the uncommitted plan, if there is one, on top of the commits that a run would find."""
    repo, branch = checkout.repo, Branch(checkout.user)
    if (head := [branch.head(), *branch.waiting()][-1]) not in ("", start):
        start = repo.store(hooked_plan(checkout, head, repo.tree(start))[0], head, PLAN)
    check_hooks(checkout, start)


def _try(name: str, check: Callable[[], object], detail: str = "") -> Finding:
    try:
        found = check()
    except PawlError as error:
        return Finding(name, "problem", error.problem, error.fix)
    return Finding(name, "ok", found if isinstance(found, str) else detail)
