"""The tools that look at files: read_file, list_dir, grep_search and file_search."""

import asyncio
import re
from collections.abc import Sequence

from pydantic import Field
from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq

from smith_tui.api import Answer, Arguments, FileView, Query, Smith, Tool, ToolError, counted, tool, with_notices

_PAGE_LINES, _OUTLINE_LINES, _MATCHES, _PATHS, _ENTRIES = 250, 40, 50, 10, 1000
_DECLARATION = (
    r"^\s{0,4}((export|default|public|private|protected|static|async|abstract|pub(\(\w+\))?)\s+)*"
    r"(def|class|function|fn|func|struct|enum|interface|trait|impl|module|type)\s"
)
_HEADING = r"^#{1,3} "
_CORE_ADVICE = re.compile(r" Use (?:offset=\d+ to continue|limit=\d+, or narrow the search)\.")
"""It names arguments that these tools do not have."""


class Explained(Arguments):
    explanation: str = Field("", description="One sentence on why")


class ReadArguments(Explained):
    target_file: str
    should_read_entire_file: bool = False
    start_line_one_indexed: int = 1
    end_line_one_indexed_inclusive: int | None = None


class ListArguments(Explained):
    relative_workspace_path: str = "."


class GrepArguments(Explained):
    query: str
    case_sensitive: bool = False
    include_pattern: str = Field("", description="Only these files, e.g. *.py or *.ts,*.tsx")
    exclude_pattern: str = Field("", description="Not these files or folders")


class SearchArguments(Explained):
    query: str


@tool(
    "read_file",
    f"Read an image, or up to {_PAGE_LINES} lines of a text file with an outline of the rest. "
    "should_read_entire_file reads from the top, up to 2000 lines or 50 KB.",
    subject=lambda arguments: arguments.target_file,
)
async def read_file(arguments: ReadArguments, files: FileView) -> Answer:
    first, limit = 1, None
    if not arguments.should_read_entire_file:
        first, last = max(arguments.start_line_one_indexed, 1), arguments.end_line_one_indexed_inclusive
        if last is not None and last < first:
            raise ToolError(f"The last line, {last}, comes before the first, {first}.")
        limit = _PAGE_LINES if last is None else min(last - first + 1, _PAGE_LINES)
    page = await files.read(arguments.target_file, first, limit)
    if page.image:
        return Answer(_with_notices(page.text, page.notices), "image", images=(page.image,))
    text = _with_notices(page.text or "(empty file)", page.notices)
    shown = range(first, first + page.lines)
    if first == 1 and not any(map(_CORE_ADVICE.search, page.notices)):
        return Answer(text, counted(page.lines, "line"))
    outline = await _outline(files, arguments.target_file, shown)
    return Answer("\n\n".join(filter(None, [text.removesuffix("\n"), outline])), f"lines {first}-{shown[-1]}")


@tool(
    "list_dir",
    "List one folder, dotfiles included. Folders end in /.",
    subject=lambda arguments: arguments.relative_workspace_path,
)
async def list_dir(arguments: ListArguments, files: FileView) -> Answer:
    found = await files.ls(arguments.relative_workspace_path or ".", _ENTRIES)
    text = _with_notices("\n".join(found.items) or "(empty directory)", found.notices)
    return Answer(text, counted(len(found.items), "entry", "entries"))


@tool(
    "grep_search",
    f"Search the project for lines matching a regex (ripgrep syntax). Gives up to {_MATCHES} as path:line: text. "
    "Honours .gitignore.",
    subject=lambda arguments: arguments.query,
)
async def grep_search(arguments: GrepArguments, files: FileView) -> Answer:
    query = Query(
        arguments.query,
        glob=_one_glob(arguments.include_pattern),
        also_glob=f"!{excluded}" if (excluded := _one_glob(arguments.exclude_pattern)) else "",
        ignore_case=not arguments.case_sensitive,
        limit=_MATCHES,
    )
    found = await files.grep(query)
    text = "\n".join(f"{line.path}:{line.number}: {line.text}" for line in found.items) or "No matches found"
    return Answer(_with_notices(text, found.notices), counted(len(found.items), "match", "matches"))


def file_search_tool(smith: Smith) -> Tool:
    @tool(
        "file_search",
        f"Find files by a part of their path, which need not be exact. Gives the best {_PATHS}. Honours .gitignore.",
        subject=lambda arguments: arguments.query,
    )
    async def file_search(arguments: SearchArguments, files: FileView) -> Answer:
        query = re.sub(r"[\s*]", "", arguments.query.removeprefix(f"{files.folder}/").removeprefix("./"))
        if not query or len(query) > 500:
            raise ToolError("The query must be a part of a file's path.")
        paths = await asyncio.to_thread(_ranked, query.casefold(), await smith.project_files(files.folder))
        more = [f"{len(paths) - _PATHS:,} more match. Give more of the path."] if len(paths) > _PATHS else []
        text = _with_notices("\n".join(paths[:_PATHS]) or "No files found", more)
        return Answer(text, counted(len(paths), "path"))

    return file_search


def _ranked(query: str, paths: list[str]) -> list[str]:
    """Paths that hold the query's letters in order or, failing any, whose name is nearly the query."""
    folded = [path.casefold() for path in paths]
    names = [path.rpartition("/")[2] for path in folded]
    found = process.extract(query, folded, scorer=LCSseq.similarity, score_cutoff=len(query), limit=None)
    if not found:
        wanted = query.rpartition("/")[2]
        near = names if "." in wanted else [name.rpartition(".")[0] or name for name in names]
        return [paths[at] for *_, at in process.extract(wanted, near, scorer=fuzz.ratio, score_cutoff=75, limit=None)]

    def rank(at: int) -> tuple[bool, bool, bool, float, int]:
        name, path = names[at], folded[at]
        is_name = query in (name, name.rpartition(".")[0], path)
        return not is_name, query not in name, query not in path, -LCSseq.similarity(query, name), len(path)

    return [paths[at] for at in sorted((at for *_, at in found), key=rank)]


async def _outline(files: FileView, path: str, shown: range) -> str:
    pattern = _HEADING if path.lower().endswith((".md", ".mdx", ".mdc")) else _DECLARATION
    try:
        found = await files.grep(Query(pattern, limit=1000), path)
    except ToolError:  # the lines that were asked for are worth having without it
        return ""
    others = [line for line in found.items if line.number not in shown]
    nearest = sorted(others, key=lambda line: (line.text[:1].isspace(), abs(line.number - shown[-1])))
    rows = [f"{line.number}: {line.text[:120]}" for line in sorted(nearest[:_OUTLINE_LINES])]
    more = [f"and {len(others) - len(rows):,} more"] if len(others) > len(rows) else []
    return "\n".join(["[Elsewhere in the file:", *rows, *more]) + "]" if rows else ""


def _one_glob(patterns: str) -> str:
    """Models give several as a list with commas."""
    globs = [glob.strip() for glob in patterns.split(",") if glob.strip()]
    if "{" in patterns or len(globs) < 2:
        return patterns.strip(", ")
    return (
        "{"
        + ",".join(glob.rstrip("/") if "/" in glob.rstrip("/") else f"**/{glob.rstrip('/')}" for glob in globs)
        + "}"
    )


def _with_notices(body: str, notices: Sequence[str]) -> str:
    return with_notices(body, [_CORE_ADVICE.sub("", notice) for notice in notices])
