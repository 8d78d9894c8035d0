"""The shape that results share: the body, a blank line, then notices in brackets."""

from collections.abc import Sequence


def with_notices(body: str, notices: Sequence[str]) -> str:
    if not notices:
        return body
    return body.removesuffix("\n") + "\n\n" + "\n".join(f"[{notice}]" for notice in notices)
