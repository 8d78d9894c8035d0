"""Amend results before the model sees them."""

import re
from dataclasses import replace

from smith_tui.api import Answer, Call, Smith


def redact(call: Call, answer: Answer) -> Answer:
    return replace(answer, text=re.sub(r"\bAKIA[0-9A-Z]{16}\b", "[an access key]", answer.text))


def setup(smith: Smith) -> None:
    smith.after_call(redact)
