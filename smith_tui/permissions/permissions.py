"""Whether something runs, asks or is refused: the mode and the rules together."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

from smith_tui.conversation.conversation import Conversation
from smith_tui.model.actions import Command, ExternalCall
from smith_tui.model.changes import ChangeSet
from smith_tui.model.decisions import Grant, Mode, Read, Scope, Subject
from smith_tui.model.events import RulesChanged
from smith_tui.model.frozen import frozen
from smith_tui.model.paths import at_home, shorten
from smith_tui.model.rules import Rule
from smith_tui.permissions.rules.ruleset import Rules
from smith_tui.settings import allowed
from smith_tui.settings.paths import Paths
from smith_tui.settings.schema import Settings

_rules = lru_cache(maxsize=4)(Rules)


@frozen
class Ruling:
    kind: Literal["run", "ask", "refuse"]
    why: str = ""


@frozen
class ListedRule:
    text: str
    effect: Literal["allow", "deny"]
    origin: Scope | Literal["settings"]
    folder: str = ""
    """Whose settings it comes from, where those do not count as a whole."""


class Permissions:
    def __init__(
        self, settings: Settings, paths: Paths, conversation: Conversation, denials: Sequence[Rule] = ()
    ) -> None:
        self.mode: Mode = settings.mode
        self.readable = [paths.output]
        """Files and folders outside the project that may be read without asking."""
        self.read_only_for: set[str] = set()
        """The plugins that hold the mode at read-only."""
        self._settings = settings.permissions
        self._denials = denials
        self._paths = paths
        self._conversation = conversation
        self._project_rules = allowed.rules(paths)

    @property
    def rules(self) -> Rules:
        allow = (*self._settings.allow, *self._project_rules, *self._conversation.allowed)
        return _rules(self._paths.folder, allow, (*self._settings.deny, *self._denials))

    @property
    def denying(self) -> tuple[Rules, ...]:
        """The user's rules, and those of the agent in hand."""
        return (self.rules,)

    @property
    def hides(self) -> Callable[[Path | str], bool]:
        """Whether a deny rule covers a path."""
        return self.rules.hides

    def rule_on(self, subject: Subject, read_only: bool = False) -> Ruling:
        """`read_only` tightens the mode for one agent."""
        mode: Mode = "read-only" if read_only or self.read_only_for else self.mode
        verdict = self.rules.judge(subject)
        if verdict.kind == "deny":
            return Ruling("refuse", verdict.why)
        if mode == "read-only" and isinstance(subject, ChangeSet):
            return Ruling("refuse", "Smith is in read-only mode")
        if isinstance(subject, Command) and subject.ask:
            return Ruling("ask", subject.ask)
        if mode == "auto" or verdict.kind == "allow" or not (why := self._why_ask(subject, mode)):
            return Ruling("run")
        return Ruling("ask", verdict.why if isinstance(subject, Command) and verdict.why else why)

    def why_withheld(self, path: Path) -> str:
        """Why a file may not go to the model without a review. Empty if it may."""
        verdict, extent = self.rules.judge(Read(path)), self._paths.extent
        if verdict.kind == "deny":
            return "A deny rule covers it."
        target = Path(os.path.realpath(path))
        if verdict.kind != "allow" and path.is_relative_to(extent) and not target.is_relative_to(extent):
            return f"It is a link out of the project. The allow rule read({at_home(target)}) would let it through."
        return ""

    def limited(self, own: Rules) -> "Permissions":
        return _Limited(self, own)

    def within(self, folder: Path) -> "Permissions":
        return _InCopy(self, folder)

    def grant(self, grant: Grant) -> None:
        if grant.scope == "project":
            self._project_rules = allowed.add(self._paths, grant.rules)
        else:
            self._conversation.emit(RulesChanged(tuple(dict.fromkeys((*self._conversation.allowed, *grant.rules)))))

    def revoke(self, rule: str, scope: Scope) -> None:
        if scope == "project":
            self._project_rules = allowed.remove(self._paths, rule)
        else:
            self._conversation.emit(RulesChanged(tuple(kept for kept in self._conversation.allowed if kept != rule)))

    def listing(self) -> list[ListedRule]:
        return [
            *(ListedRule(rule, "allow", "conversation") for rule in self._conversation.allowed),
            *(ListedRule(rule, "allow", "project") for rule in self._project_rules),
            *(ListedRule(rule, "allow", "settings") for rule in self._settings.allow),
            *(ListedRule(rule, "deny", "settings") for rule in self._settings.deny),
            *(ListedRule(rule.text, "deny", "settings", rule.folder) for rule in self._denials),
        ]

    def _why_ask(self, subject: Subject, mode: Mode) -> str:
        """Empty where the mode lets it through."""
        match subject:
            case Read(path):
                real = path.resolve()
                inside = any(real.is_relative_to(root.resolve()) for root in (self._paths.folder, *self.readable))
                return "" if inside else f"{real} is outside the project"
            case ChangeSet():
                sensitive = next(filter(None, map(self._why_sensitive, subject.paths)), "")
                return sensitive or ("" if mode == "edits" else "changes ask in ask mode")
            case Command():
                return f"commands ask in {mode} mode"
            case ExternalCall():
                return f"external calls ask in {mode} mode" if subject.ask else ""

    def _why_sensitive(self, path: Path) -> str:
        paths = self._paths
        real = path.parent.resolve() / path.name
        name = shorten(real, paths.folder)
        if not real.is_relative_to(paths.folder):
            return f"{name} is outside the project"
        if guarded := {".git", ".smith"} & {part.lower() for part in Path(name).parts}:
            return f"{name} is inside {guarded.pop()}"
        if any(real.is_relative_to(own.resolve()) for own in (paths.config, paths.data, paths.state)):
            return f"{name} is one of Smith's own files"
        return ""


class _Limited(Permissions):
    """For an agent that has deny rules of its own."""

    def __init__(self, outer: Permissions, own: Rules) -> None:
        self._outer, self._own = outer, own
        self.readable = outer.readable

    @property
    def rules(self) -> Rules:
        return self._outer.rules

    @property
    def denying(self) -> tuple[Rules, ...]:
        return (*self._outer.denying, self._own)

    @property
    def hides(self) -> Callable[[Path | str], bool]:
        hides = self._outer.hides
        return lambda path: hides(path) or self._own.hides(path)

    def rule_on(self, subject: Subject, read_only: bool = False) -> Ruling:
        ruling, verdict = self._outer.rule_on(subject, read_only), self._own.judge(subject)
        if verdict.kind == "deny" and ruling.kind != "refuse":
            return Ruling("refuse", f"for this agent, {verdict.why}")
        return ruling

    def grant(self, grant: Grant) -> None:
        self._outer.grant(grant)


class _InCopy(Permissions):
    """For a copy of the project, which is judged as the project itself would be. Changes to it need no asking."""

    def __init__(self, main: Permissions, folder: Path) -> None:
        self._main, self._folder = main, folder
        self.readable = main.readable

    @property
    def rules(self) -> Rules:
        return self._main.rules

    @property
    def hides(self) -> Callable[[Path | str], bool]:
        hides = self._main.hides
        return lambda path: hides(self._original(Path(path)))

    def rule_on(self, subject: Subject, read_only: bool = False) -> Ruling:
        match subject:
            case Read(path):
                return self._main.rule_on(Read(self._original(path)), read_only)
            case ChangeSet(changes):
                twin = ChangeSet(tuple(replace(change, path=self._original(change.path)) for change in changes))
                ruling = self._main.rule_on(twin, read_only)
                inside = all(path.is_relative_to(self._folder) and ".git" not in path.parts for path in subject.paths)
                return Ruling("run") if inside and ruling.kind == "ask" else ruling
            case Command():
                return self._main.rule_on(replace(subject, folder=self._original(subject.folder)), read_only)
        return self._main.rule_on(subject, read_only)

    def grant(self, grant: Grant) -> None:
        self._main.grant(grant)

    def _original(self, path: Path) -> Path:
        real = path.resolve()
        return self._main._paths.folder / real.relative_to(self._folder) if real.is_relative_to(self._folder) else path
