"""Write parsed Markdown out again, escaped so that any renderer finds in it only what the parser left."""

import re

from markdown_it.tree import SyntaxTreeNode

from smith_tui.ui.chat.markdown.code import language_in
from smith_tui.ui.drawing.safe import one_line
from smith_tui.ui.export.sanitize import as_text, parse

_MARKS = re.compile(r"[\\`*\[\]<~|]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|!\Z")
_STARTS_A_BLOCK = re.compile(r"^ *(\d*)([#>+=:-]|(?<=\d)[.)])", re.MULTILINE)
_RULES = {"text-align:left": ":--", "text-align:right": "--:", "text-align:center": ":-:"}


def rewrite(markdown: str) -> str:
    return _blocks(SyntaxTreeNode(parse(markdown)))


def words(text: str) -> str:
    """Plain text, on one line."""
    return _in_a_paragraph(_escaped(one_line(text)))


def fence(text: str, language: str = "") -> str:
    """No line of the text can close it."""
    mark = "`" * max(3, _longest_backticks(text) + 1)
    return f"{mark}{re.sub(r'[^A-Za-z0-9_+#.-]', '', language)}\n{as_text(text).removesuffix(chr(10))}\n{mark}"


def _blocks(parent: SyntaxTreeNode) -> str:
    is_tight = any(child.type == "paragraph" and child.hidden for child in parent.children)
    pieces = []
    for node in parent.children:
        before = node.previous_sibling
        pieces += ["\n" if is_tight and before and before.type == "paragraph" else "\n\n", _block(node)]
    return "".join(pieces[1:])


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "paragraph":
            return _in_a_paragraph(_inline(node))
        case "heading":  # below the export's own headings
            return "#" * min(6, int(node.tag[1]) + 2) + " " + _inline(node).replace("\\\n", " ")
        case "blockquote":
            return _indented(_blocks(node), "> ", "> ")
        case "bullet_list" | "ordered_list":
            items = [(f"{item.info}{item.markup} ", _blocks(item)) for item in node.children]
            return "\n".join(_indented(text, marker, " " * len(marker)) for marker, text in items)
        case "table":
            rows = [row for section in node.children for row in section.children]
            header, *body = [[_inline(cell, in_table=True) for cell in row.children] for row in rows]
            rule = [_RULES.get(str(cell.attrs.get("style")), "---") for cell in rows[0].children]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *body))
        case "hr":
            return "___"
        case _:
            return fence(node.content, language_in(node.info))


def _inline(node: SyntaxTreeNode, in_table: bool = False) -> str:
    match node.type:
        case "text":
            return _escaped(node.content)
        case "softbreak" | "hardbreak":
            return "\\\n"
        case "code_inline":
            mark = "`" * (_longest_backticks(node.content) + 1)
            gap = " " if node.content.strip(" ") and node.content != node.content.strip(" `") else ""
            return mark + gap + (node.content.replace("|", "\\|") if in_table else node.content) + gap + mark
    inside = "".join(_inline(child, in_table) for child in node.children)
    if node.type == "link":
        return f"[{inside}](<{node.attrs['href']}>)"  # the parser has percent-encoded what could end it
    mark = node.markup if node.type in ("em", "strong", "s") else ""
    return mark + inside + mark


def _escaped(text: str) -> str:
    return _MARKS.sub(r"\\\g<0>", text)


def _in_a_paragraph(text: str) -> str:
    return _STARTS_A_BLOCK.sub(r"\1\\\2", text.lstrip(" "))


def _indented(text: str, first: str, rest: str) -> str:
    lines = enumerate(text.split("\n"))
    return "\n".join((rest if n else first) + line if line else (rest if n else first).rstrip() for n, line in lines)


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
