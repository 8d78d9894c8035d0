"""Deny rules that name a tool. They hold for every tool, also one whose calls never reach the gate."""

from collections.abc import Iterable, Iterator

from smith_tui.agent.plugin_registry import Call, Plugins
from smith_tui.gate.gate import Refused
from smith_tui.model.actions import ExternalCall
from smith_tui.permissions.rules.ruleset import Rules
from smith_tui.permissions.rules.tool_names import names_of


def refuse_denied(call: Call, plugins: Plugins, denying: Iterable[Rules]) -> None:
    given = {"input": call.arguments} if isinstance(call.arguments, str) else dict(call.arguments)
    arguments = {key: str(value) for key, value in given.items() if isinstance(value, str | int | float)}
    names = all_names(plugins, call.name)
    if isinstance(call.action, ExternalCall):
        names |= names_of(call.action.name, call.action.also_named)
    for rules in denying:
        if rule := rules.denying_tool(names, arguments):
            raise Refused(f"Refused: the rule {rule.text} denies it. Do not try to reach the same end another way.")


def unmatched(plugins: Plugins, rules: Rules) -> Iterator[str]:
    """A sentence for each deny rule that names no tool, once all plugins have started."""
    offers = [offer for plugin in plugins.all for offer in plugin.offers]
    names = {name for offer in offers for name in names_of(offer.tool.name, offer.also_named)}
    names |= {f"{name}__resource" for name in names if name.count("__") == 1}  # reading a server's resources
    for text in rules.naming_none_of(names):
        yield f"The deny rule {text} names no tool that is here, so it may refuse nothing. Check its spelling."


def all_names(plugins: Plugins, name: str) -> set[str]:
    offers = (offer for plugin in plugins.all for offer in plugin.offers if offer.tool.name == name)
    return names_of(name, (other for offer in offers for other in offer.also_named))
