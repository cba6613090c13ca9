"""Totals over journals: failures, money, time, and the use of each check, rule and skill."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from pawl.core import events as e
from pawl.core.errors import PawlError
from pawl.core.journal import Journal, journal_paths
from pawl.kit.skill_files import Skill
from pawl.report import costs, minutes
from pawl.report.reach import reaches
from pawl.report.words import ROLES, one_line

INDEXES = ("index:skills", "offer:")  # the keys of the notes that list skills
BYTES_PER_TOKEN = 4


@dataclass
class RunTotal:
    id: str
    cost_usd: Decimal
    seconds: float
    done: int
    blocked: int


@dataclass
class Cause:
    """One reason for which attempts failed, or work was sent back."""

    count: int = 0
    features: list[str] = field(default_factory=list)
    latest: str = ""

    def add(self, feature: str, text: str) -> None:
        self.count, self.latest = self.count + 1, one_line(text, 200)
        self.features += [] if feature in self.features else [feature]


@dataclass
class CheckUse:
    runs: int = 0
    seconds: float = 0
    caught: int = 0  # times that it sent work back


@dataclass
class RuleUse:
    sessions: int = 0
    tokens: int = 0  # estimated, and counted once a session
    reviews: int = 0  # the reviewer's sessions, among those
    cited: int = 0  # by the reviewer, against the work


@dataclass
class SkillUse:
    is_builtin: bool
    listed: int = 0  # sessions that were sent its description
    tokens: int = 0  # of those descriptions
    loaded: int = 0  # sessions
    in_vain: int = 0  # of those, the ones that then failed


@dataclass
class Tally:
    runs: list[RunTotal] = field(default_factory=list)  # oldest first
    attempts: int = 0
    scripted: bool = False  # whether any reply was
    failures: dict[str, Cause] = field(default_factory=lambda: defaultdict(Cause))  # by stop
    sent_back: dict[str, Cause] = field(default_factory=lambda: defaultdict(Cause))  # by stage
    cost_usd: dict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))  # by kind of session
    failed_cost_usd: Decimal = Decimal(0)
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    checks: dict[str, CheckUse] = field(default_factory=lambda: defaultdict(CheckUse))
    rules: dict[str, RuleUse] = field(default_factory=lambda: defaultdict(RuleUse))
    skills: dict[str, SkillUse] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def spent(self) -> Decimal:
        return sum((run.cost_usd for run in self.runs), Decimal(0))

    @property
    def done(self) -> int:
        return sum(run.done for run in self.runs)


def tally(state: Path, skills: Sequence[Skill], last: int) -> Tally:
    """Of the `last` runs that worked on a feature. `skills` are today's, so one that was deleted is not reported."""
    found, journals = Tally(), list[Journal]()
    found.skills = {skill.name: SkillUse(skill.is_builtin) for skill in skills if not skill.manual}
    for path in journal_paths(state):
        try:
            journal = Journal(path)
        except PawlError as error:
            found.warnings.append(f"A run was left out. {error.problem} {error.fix}")
            continue
        journals += [journal] if any(each.feature for each in journal.all(e.SessionStarted)) else []
        if len(journals) == last:
            break
    if not journals:
        raise PawlError(
            "No run has worked on a feature here yet.",
            found.warnings[0] if found.warnings else "Start one with `make agent`.",
        )
    for journal in reversed(journals):
        failed = _add_failures(found, journal)
        _add_spending(found, journal)
        _add_checks_and_rules(found, journal)
        _add_skills(found, journal, skills, failed)
    return found


def _add_failures(found: Tally, journal: Journal) -> set[str]:
    """Returns the sessions that failed."""
    features = {each.session: each.feature for each in journal.all(e.SessionStarted)}
    failed = set()
    for started in [each for each in journal.all(e.SessionStarted) if not each.parent and each.role != "held_out"]:
        end = journal.last(e.SessionEnded, started.session)
        if end and end.has_failed:
            found.failures["doubted" if end.doubts else end.stop].add(started.feature, [*end.doubts, end.message][0])
            failed.add(started.session)
    for session, events in journal.sessions.items():
        is_claim = False
        for event in events:
            if isinstance(event, e.ToolCalled):
                is_claim = event.name == "complete_task"
            elif isinstance(event, e.Guarded) and event.action == "deny" and is_claim:
                found.sent_back[event.guard].add(features.get(session, ""), event.text)
    for event in journal.all(e.SentBack):
        if not event.for_message:
            found.sent_back["landing"].add(event.feature, event.reason)
    calls = [each for each in journal.events if isinstance(each, e.ModelReplied | e.ModelFailed)]
    owners = tuple(f"{session}{mark}" for session in failed for mark in "/:")  # of sub-agents and side calls
    found.failed_cost_usd += sum(Decimal(each.cost) for each in calls if f"{each.session}/".startswith(owners))
    return failed


def _add_spending(found: Tally, journal: Journal) -> None:
    charges, statuses = list(costs.charges(journal)), {end.feature: end.status for end in journal.all(e.FeatureEnded)}
    for charge in charges:
        found.cost_usd[ROLES.get(charge.role, charge.role)] += charge.cost
    for row in minutes.rows(journal):
        found.seconds[row.label] += row.seconds
    spent, seconds = sum((each.cost for each in charges), Decimal(0)), journal.minutes(journal.events[-1].time) * 60
    done, blocked = (list(statuses.values()).count(status) for status in ("done", "blocked"))
    found.runs.append(RunTotal(journal.id, spent, seconds, done, blocked))
    found.attempts += len({(each.feature, each.attempts) for each in journal.all(e.AttemptStarted)}) or len(statuses)
    found.scripted |= any(reply.scripted for reply in journal.all(e.ModelReplied))


def _add_checks_and_rules(found: Tally, journal: Journal) -> None:
    """A refusal quotes the check that made it, and the reviewer is asked to name the file of a broken rule."""
    reviews = {each.session for each in journal.all(e.SessionStarted) if each.role == "reviewer"}
    said = {
        name: [each.text for each in journal.all(e.Guarded) if each.guard == name]
        for name in ("check", "checks", "reviewer")
    }
    refusals = [*said["check"], *said["checks"], *(each.reason for each in journal.all(e.SentBack))]
    checks, rules = set(), set()
    for kind, name, event in reaches(journal):
        if isinstance(event, e.SpanEnded):
            found.checks[name].runs += 1
            found.checks[name].seconds += event.seconds
            checks.add(name)
        elif kind == "rules" and isinstance(event, e.Told):
            found.rules[name].sessions += 1
            found.rules[name].tokens += len(event.text.encode()) // BYTES_PER_TOKEN
            found.rules[name].reviews += event.session in reviews
            rules.add(name)
    for name in checks:
        found.checks[name].caught += sum(f"`{name.removeprefix('checks/')}`" in text for text in refusals)
    for text in said["reviewer"]:
        for name in sorted(rules, key=len, reverse=True):  # so that lib/CLAUDE.md does not count for CLAUDE.md
            found.rules[name].cited += name in text
            text = text.replace(name, "")


def _add_skills(found: Tally, journal: Journal, skills: Sequence[Skill], failed: set[str]) -> None:
    """Pawl sees no tokens of `engine: command`, and not what it reads either, so its sessions do not count."""
    seen = {reply.session for reply in journal.all(e.ModelReplied) if reply.usage}
    seen -= {each.session for each in journal.all(e.SessionStarted) if each.role == "reviewer"}
    listings = [told for told in journal.all(e.Told) if told.key.startswith(INDEXES) and told.session in seen]
    lines = [(told.session, line) for told in listings for line in told.text.splitlines()]
    loads = {(name, event.session) for kind, name, event in reaches(journal) if kind == "skills"}
    for skill in [skill for skill in skills if skill.name in found.skills]:
        use, file = found.skills[skill.name], f"/{skill.path.parent.name}/{skill.path.name}: "
        own = [(session, line) for session, line in lines if line.startswith(f"- {skill.name}: ") or file in line]
        names = (skill.name, f"pawl-{skill.name}", skill.path.parent.name)  # as Claude Code may call it
        loaders = {session for name, session in loads if name in names} & seen
        use.listed += len({session for session, _ in own})
        use.tokens += sum(len(line.encode()) for _, line in own) // BYTES_PER_TOKEN
        use.loaded += len(loaders)
        use.in_vain += len(loaders & failed)
