from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from smith_tui.ui.composer import prompt_history
from smith_tui.ui.composer.chips import Pasted

SAMPLE = Path(__file__).parents[2] / "formats" / "prompt-history-1.jsonl"


@pytest.fixture
def file(home):
    return home / "state" / "prompts.jsonl"


def test_version_1_is_read_and_written(file):
    drafts = prompt_history.load(SAMPLE)
    assert drafts == [
        ("make the retry delay configurable",),
        ("why this? ", Pasted("Traceback\nKeyError: 'café'\n"), " ", Path("/home/user/shot.png")),
    ]
    for draft in drafts:
        prompt_history.append(file, draft)
    assert file.read_bytes() == SAMPLE.read_bytes()
    assert file.stat().st_mode & 0o777 == 0o600


def test_damaged_and_newer_lines_cost_only_themselves(file):
    prompt_history.append(file, ("one",))
    with file.open("ab") as stream:
        stream.write(b'\xff\x00\n[]\n{"version": 2, "parts": ["x"]}\n{"version": 1, "parts": [3]}\n{"version": 1, "pa')
    prompt_history.append(file, ("two",))
    assert prompt_history.load(file) == [("one",), ("two",)]


def test_writers_share_a_bounded_file_and_the_newest_survive(file, monkeypatch):
    monkeypatch.setattr(prompt_history, "MAX_FILE_BYTES", 4000)

    def write(name):
        for n in range(200):
            prompt_history.append(file, (f"{name} {n}",))

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, "ab"))
    kept = [text for (text,) in prompt_history.load(file)]
    assert len(kept) == len(file.read_text().splitlines()) > 40
    for name in "ab":
        own = [int(text[2:]) for text in kept if text[0] == name]
        assert own == list(range(200 - len(own), 200))
    assert file.stat().st_size <= 4000
    assert file.stat().st_mode & 0o777 == 0o600
