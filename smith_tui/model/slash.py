"""Lines that begin with a slash."""

import re

_COMMAND = re.compile(r"/([^\s/]+)(?:\s+(.*))?", re.DOTALL)


def split_command(text: str) -> tuple[str, str]:
    """The name and the rest of `/name rest`. Both are empty for any other text, such as `/etc/hosts is odd`."""
    match = _COMMAND.fullmatch(text.strip())
    return (match[1], match[2] or "") if match else ("", "")
