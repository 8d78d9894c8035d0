"""How often codebase_search finds the right file, against two ways of using grep, on model-labelled questions.

Usage: semantic.py. It installs the package into a temporary folder, and needs the model: `/index download` in Smith.
"""

import asyncio
import math
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

from smith_tui.plugins.semantic import hub
from smith_tui.plugins.semantic.index import Index
from smith_tui.plugins.semantic.local import Local
from smith_tui.plugins.semantic.search import HITS
from smith_tui.plugins.semantic.settings import Settings

THREADS = 1
COMMON = (
    "a an and are as at by do does for from get has how in into is it its of on or that the to what when where which"
)


def by_pattern(texts, pattern):
    """`grep -ciE PATTERN`, with the files that have the most matching lines first."""
    search = re.compile(pattern, re.IGNORECASE).search
    return ranked({path: sum(bool(search(line)) for line in text.split("\n")) for path, text in texts.items()})


def by_words(texts, question):
    """`grep -ci` for each word of the question, less its ending, with the counts combined by BM25."""
    words = set(re.findall(r"\w{2,}", question.lower())) - set(COMMON.split())
    stems = {re.sub(r"(?<=\w{3})(ing|ed|es|s|ly|e)$", "", word) for word in words}
    lines = {path: text.lower().split("\n") for path, text in texts.items()}
    usual = sum(map(len, lines.values())) / len(lines)
    scores = dict.fromkeys(texts, 0.0)
    for stem in stems:
        counts = {path: sum(stem in line for line in own) for path, own in lines.items()}
        holders = sum(map(bool, counts.values()))
        rarity = math.log(1 + (len(texts) - holders + 0.5) / (holders + 0.5))
        for path, count in counts.items():
            scores[path] += rarity * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * len(lines[path]) / usual))
    return ranked(scores)


def ranked(scores):
    return sorted((path for path in scores if scores[path]), key=lambda path: (-scores[path], path))


async def timed(label, work):
    wall, processor = time.perf_counter(), time.process_time()
    result = await work
    print(f"{label}: {time.process_time() - processor:.2f} s of processor time, {time.perf_counter() - wall:.2f} s")
    return result


async def measure(project, data, questions):
    model = hub.find(Settings().model, project) or sys.exit("The model has not been downloaded.")
    index = Index(data, Local(*model, THREADS))
    texts = {path.name: path.read_text() for path in sorted(project.glob("*.py"))}
    assert all(name in texts for question in questions for name in question["files"])

    def update():
        return index.update(project, list(texts), lambda *_: None)

    print(f"{len(texts)} files, {sum(text.count(chr(10)) for text in texts.values()):,} lines")
    await timed("First index", update())
    print(f"Size of the index: {index.store.path.stat().st_size / 1e6:.1f} MB")
    largest = project / "console.py"
    original = largest.read_text()
    largest.write_text(original.replace("class Console:", "WIDTH = 80\n\n\nclass Console:"))
    await timed("After an edit to console.py", update())
    largest.write_text(original)
    await update()
    await timed("With nothing changed", update())
    await timed("One search", index.search("colour", lambda path: True, HITS))

    async def by_meaning(question):
        return list(dict.fromkeys(hit.path for hit in await index.search(question, lambda path: True, HITS)))

    rankings = {
        "codebase_search": [await by_meaning(each["ask"]) for each in questions],
        "grep, the model's pattern": [by_pattern(texts, each["grep"]) for each in questions],
        "grep, every word, BM25": [by_words(texts, each["ask"]) for each in questions],
    }
    print(f"\nOf {len(questions)} questions, a right file is   first  in the first 3  in the first 5")
    for name, found in rankings.items():
        pairs = list(zip(found, questions, strict=True))
        counts = [sum(bool(set(paths[:top]) & set(each["files"])) for paths, each in pairs) for top in (1, 3, 5)]
        print(f"{name:<34}{counts[0]:>6}{counts[1]:>16}{counts[2]:>16}")


if __name__ == "__main__":
    labels = tomllib.loads(Path(__file__).with_name("semantic_questions.toml").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", scratch]
        subprocess.run([*pip, labels["package"]], check=True)
        asyncio.run(
            measure(Path(scratch, labels["package"].partition("=")[0]), Path(scratch, "data"), labels["questions"])
        )
