"""The structure of a command line, by tree-sitter-bash, and whether it is plain enough for rules to allow."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from smith_tui.model.frozen import frozen
from smith_tui.permissions.rules.words import Pieces, Redirection, Words, expands, split, unquote

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_CHARACTERS = 50_000

_ONLY_ASCII = bytes(range(128)) + b"%" * 128
_UNPARSED = "it could not be parsed"
_COMMANDS = ("command", "declaration_command", "unset_command")
_REDIRECTIONS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_CONSTRUCTS = {
    "command_substitution": "it runs a command inside $(…)",
    "process_substitution": "it runs a command inside <(…)",
    "heredoc_redirect": "it has a here-document",
    "herestring_redirect": "it has a here-string",
    "function_definition": "it defines a function",
    "array": "it sets an array",
    "compound_statement": "it has a { } or (( )) block",
    **dict.fromkeys(("for_statement", "c_style_for_statement", "while_statement"), "it has a loop"),
    **dict.fromkeys(("if_statement", "case_statement", "test_command", "negated_command"), "it has a condition"),
}
# In these, words that stand where a command could are not commands.
_NOT_ONLY_COMMANDS = {"heredoc_redirect", "case_statement", "array"}
# Characters that the parser takes for white space and bash does not, a word continued on the next line,
# and `{name}>`, which sets a variable.
_ODD = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2060\ufeff]|[^\S \t\n]|\S\\\n|\}[<>]")


@frozen
class Script:
    pieces: Pieces
    """At any depth. Where the parse is in doubt, every likely reading is included."""
    hazard: str = ""
    """Why no rule for its parts can allow it. Empty if `pieces` is just what bash will run."""
    inputs: tuple[str, ...] = ()
    """Here-documents and here-strings, which are code if a shell reads them."""
    fragments: tuple[str, ...] = ()
    """Code in substitutions that the parser leaves as text."""


@lru_cache(maxsize=8)
def parse(text: str) -> Script:
    if len(text) > MAX_CHARACTERS:
        return Script(_guess(text), f"it is longer than {MAX_CHARACTERS:,} characters")
    root = _syntax_tree(text)
    nodes = list(_walk(root))
    parsed = Pieces(tuple(filter(None, _commands(nodes))), tuple(_redirections(nodes)))
    inputs, fragments = tuple(_inputs(nodes)), tuple(_fragments(nodes))
    if root.has_error:
        return Script(_join(parsed, _guess(text)), _UNPARSED, inputs, fragments)
    lexed = split(text)
    hazard = _hazard(nodes, parsed) or ("it has unusual characters or escapes" if _ODD.search(text) else "")
    if lexed == parsed:
        return Script(parsed, hazard, inputs, fragments)
    if any(node.type in _NOT_ONLY_COMMANDS for node in nodes):
        lexed = split("\n".join(map(_text, _plain_statements(root))))
    # The grammar is not bash's own: it takes `a\n\b` for one command, for one. So a second reading must agree.
    return Script(_join(parsed, lexed), hazard or _UNPARSED, inputs, fragments)


def is_harmless(redirection: Redirection) -> bool:
    """It discards a stream or joins it to another."""
    is_copy = redirection.operator.endswith("&") and re.fullmatch(r"[0-9]|-", redirection.target)
    return bool(is_copy) or redirection.target == "/dev/null"


def _hazard(nodes: list["Node"], parsed: Pieces) -> str:
    for node in nodes:
        if node.type in _CONSTRUCTS:
            return _CONSTRUCTS[node.type]
        if node.type == "subshell" and _text(node).startswith("(("):
            return _CONSTRUCTS["compound_statement"]
    for redirection in parsed.redirections:
        if not is_harmless(redirection):
            verb = "writes to" if ">" in redirection.operator else "reads"
            return f"it {verb} a file with {redirection.operator}"
    for words in parsed.commands:
        # Nothing that a variable holds can make `echo` do more than print.
        if any(expands(word, but_for_variables=words[0] == "echo") for word in words):
            return "it has a $ or { } expansion, which could change the command"
    return ""


def _commands(nodes: list["Node"]) -> Iterator[Words]:
    assigned_by_parent: set[int] = set()
    for node in nodes:
        if node.type in (*_COMMANDS, "variable_assignments"):
            assigned_by_parent.update(child.id for child in node.children)
            yield tuple(_text(child) for child in node.children if child.type not in (*_REDIRECTIONS, "comment"))
        elif node.type == "variable_assignment" and node.id not in assigned_by_parent:
            yield (_text(node),)


def _plain_statements(root: "Node") -> Iterator["Node"]:
    """The largest commands that have nothing but commands in them."""
    mixed: set[int] = set()
    for node in reversed(list(_walk(root))):
        if node.type in _NOT_ONLY_COMMANDS or any(child.id in mixed for child in node.named_children):
            mixed.add(node.id)
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type in ("command", "redirected_statement") and node.id not in mixed:
            yield node
        else:
            waiting.extend(reversed(node.named_children))


def _redirections(nodes: list["Node"]) -> Iterator[Redirection]:
    for node in nodes:
        if node.type == "file_redirect":
            yield from split(_text(node)).redirections[:1]


def _inputs(nodes: list["Node"]) -> Iterator[str]:
    for node in nodes:
        if node.type == "heredoc_redirect":
            yield _body(node)
        elif node.type == "herestring_redirect":
            yield unquote(_text(node.children[-1]))


def _body(heredoc: "Node") -> str:
    """The grammar's own body lacks a first line that starts with a backslash."""
    return re.sub(r"\A(?:\\.|[^\n])*+\n?", "", _text(heredoc), flags=re.DOTALL)


def _fragments(nodes: list["Node"]) -> Iterator[str]:
    """Substitutions within backticks, here-documents and `${…}`, and those whose escapes the grammar may misread."""
    reread_to = 0
    for node in nodes:
        if node.type == "command_substitution" and _text(node).startswith("`"):
            yield re.sub(r"\\([`$\\])", r"\1", _text(node)[1:-1])
        elif node.type == "command_substitution" and node.start_byte >= reread_to:
            reread_to = node.end_byte
            if "\\" in (text := _text(node)):
                yield text[2:-1]
        elif node.type == "expansion":
            yield from _substitutions(_text(node))
        elif node.type == "heredoc_redirect":
            parts = {child.type: _text(child) for child in node.children}
            if unquote(marker := parts.get("heredoc_start", "")) == marker:
                yield from _substitutions(_body(node))


def _substitutions(text: str) -> Iterator[str]:
    for found in re.finditer(r"\\.|`([^`]*+)`|\$\(([^)]*+)", text):
        if code := found[1] or found[2]:
            yield code


def _guess(text: str) -> Pieces:
    """With and without regard to quotes, since one that is left open hides all after it."""
    return _join(split(text), split(re.sub(r"""\\\n|['"\\]""", "", text)))


def _join(one: Pieces, other: Pieces) -> Pieces:
    return Pieces(one.commands + other.commands, one.redirections + other.redirections)


def _walk(root: "Node") -> Iterator["Node"]:
    """In the order of the text. NestedAgents can be deeper than Python's stack."""
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting.extend(reversed(node.named_children))


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _syntax_tree(text: str) -> "Node":
    from tree_sitter import Parser

    # The grammar hands whole code points to C's isdigit(), which crashes on high ones. So it is shown only
    # ASCII, and the real bytes are put back into the buffer from which the nodes take their text.
    data = text.encode(errors="replace")
    source = bytearray(data.translate(_ONLY_ASCII))
    root = Parser(_bash()).parse(source).root_node  # A parser belongs to one thread, and costs microseconds.
    source[:] = data
    return root


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())
