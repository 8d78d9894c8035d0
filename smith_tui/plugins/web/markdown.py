"""A program: HTML on standard input, Markdown on standard output. Its argument is the page's address.

It runs apart from Smith because a thread could not be stopped at the time limit, and would slow the screen.
"""

import contextlib
import re
import sys
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import ATX, MarkdownConverter

_UNSEEN = {"script", "style", "template", "svg", "iframe", "object", "canvas", "select", "title"}
_PERMALINKS = {"headerlink", "anchor", "hash-link"}
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight(?:-source)?)-([\w+#]+)")
# HTML lets these go unclosed, and Python's parser then nests each in the one before.
_ENDED_BY = {"li": {"li"}, "p": {"p"}, "tr": {"tr"}, "td": {"td", "th", "tr"}, "th": {"td", "th", "tr"}}
_ENDED_BY |= {"dt": {"dt", "dd"}, "dd": {"dt", "dd"}, "thead": {"tbody"}}


class _Page(BeautifulSoup):
    def handle_starttag(self, name: str, *others: object, **named: object) -> Tag | None:
        self.endData()
        while self.currentTag and name in _ENDED_BY.get(self.currentTag.name, ()):
            self.popTag()
        return super().handle_starttag(name, *others, **named)  # type: ignore[arg-type]


def convert(html: str, url: str) -> str:
    page = _Page(html, "html.parser")
    title = " ".join(page.title.get_text().split()) if page.title else ""
    if base := page.find("base", href=True):
        url = _absolute(url, str(base["href"])) or url
    mains = [each for each in page.find_all(_is_main) if each.get_text(strip=True) and not each.has_attr("hidden")]
    content = mains[0] if len(mains) == 1 else page
    for tag in content.find_all(True):
        if tag.decomposed:
            continue
        if tag.name in _UNSEEN or (tag.name == "a" and _is_permalink(tag)):
            tag.decompose()
        elif (key := {"a": "href", "img": "src"}.get(tag.name)) and tag.has_attr(key):
            tag[key] = _absolute(url, str(tag[key]))
    converter = MarkdownConverter(
        heading_style=ATX,
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
        code_language_callback=_language,
    )
    try:
        text = converter.convert_soup(content).strip()
    except RecursionError:
        text = content.get_text("\n", strip=True)
    return f"# {title}\n\n{text}".strip() if title and not text.startswith("# ") else text


def _is_main(tag: Tag) -> bool:
    return tag.name == "main" or tag.get("role") == "main"


def _is_permalink(link: Tag) -> bool:
    return bool(_PERMALINKS.intersection(link.get_attribute_list("class"))) and len(link.get_text(strip=True)) < 2


def _absolute(base: str, link: str) -> str:
    """Empty for `data:` and `javascript:`, which are long and lead nowhere."""
    with contextlib.suppress(ValueError):
        if (joined := urljoin(base, link.strip())).startswith(("http:", "https:", "mailto:")):
            return joined.replace(" ", "%20")
    return ""


def _language(block: Tag) -> str:
    near = (block.find("code"), block, block.parent, block.parent and block.parent.parent)
    found = _LANGUAGE.search(" ".join(name for tag in near if tag for name in tag.get_attribute_list("class")))
    return found[1] if found else ""


if __name__ == "__main__":
    sys.stdout.buffer.write(convert(sys.stdin.buffer.read().decode(), sys.argv[1]).encode(errors="replace"))
