"""How a permission rule is written."""

import pytest

from smith_tui.model.errors import SettingsError
from smith_tui.model.rules import parse_rule


@pytest.mark.parametrize(
    ("text", "tool", "pattern"),
    [
        ("bash", "bash", None),
        (" Bash( git diff:* ) ", "bash", "git diff:*"),
        ("bash(echo $(date))", "bash", "echo $(date)"),
        ("Write(src/**)", "edit", "src/**"),
        ("mcp__docs__*", "mcp__docs__*", None),
        ("task(x)", "task", "x"),
    ],
)
def test_rule_is_a_tool_and_a_pattern(text, tool, pattern):
    rule = parse_rule(text)
    assert (rule.tool, rule.pattern) == (tool, pattern)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        *((text, "tool(pattern)") for text in ("", "rm *", ".env", "*", "bash(rm *", "bash(a) b")),
        ("bash()", "bash alone"),
        ("read(!.env)", "negated"),
        ("bsah(rm *)", 'Did you mean "bash"'),
        ("edits(a)", 'Did you mean "edit"'),
        ("grep(.env)", 'Did you mean "read"'),
    ],
)
def test_rule_that_could_match_nothing_is_refused(text, advice):
    with pytest.raises(SettingsError) as error:
        parse_rule(text)
    assert advice in str(error.value)
