"""Names of MCP tools, as providers must get them."""

import re

from hypothesis import given
from hypothesis import strategies as st

from smith_tui.plugins.mcp.names import of_tool

NAMES = st.text("ab._-é ", max_size=5) | st.text("ab.", min_size=60, max_size=90)


@given(st.sets(st.tuples(NAMES, NAMES), max_size=20))
def test_any_names_become_valid_and_distinct(pairs):
    names = {of_tool(server, tool) for server, tool in pairs}
    assert len(names) == len(pairs)
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names)
