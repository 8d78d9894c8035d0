from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rig.chat import FOLDER, ended, replied, said
from smith_tui.model import events
from smith_tui.model.changes import FileRecord
from smith_tui.model.events import Entry, Landed, UserSaid
from smith_tui.model.messages import Image, Thinking, ToolCall, UserMessage
from smith_tui.ui.export.html import to_html
from smith_tui.ui.export.markdown import to_markdown
from smith_tui.ui.export.rewrite import rewrite

RECORD = FileRecord("/shop/a.py", None, None, "modified", 1, 1, "@@ -7 +7 @@\n-delay = 2\n+delay = 3\n")
ANSWER = """\
Use **`retry_delay`** in *a_b.py* and __init__.py, as [the docs](<https://example.com/a>) say.

- one
  1. two
  2. three
- ~~four~~

> quoted

| a | b |
| --: | --- |
| `x\\|y` | 2 |

````python
print("```")
````"""
HOSTILE = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "</pre></code></summary></details></title></style>",
    "[click](javascript:alert(1))",
    "[click](&#106;avascript:alert(1))",
    "<javascript:alert(1)>",
    "![leak](https://example.com/p.png)",
    "\\![leak](https://example.com/p.png)",
    "[x]: javascript:alert(1)\n\n![x] [x]",
    "&lt;iframe&gt; &#27; &#x202e;",
    "\n```\n<iframe>\n````\n~~~\n<iframe>",
    "| a |\n|-|\n| `|<iframe>` |",
    "\x1b[2J\x00\x9b\u202e\ud800\r<iframe>",
    "<!--",
]
HARMLESS_TAGS = {
    *("html", "head", "meta", "title", "style", "body", "header", "section", "details", "summary", "div", "span"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "p", "br", "hr", "pre", "code", "a", "b", "i", "em", "strong", "s"),
    *("ul", "ol", "li", "blockquote", "table", "thead", "tbody", "tr", "th", "td"),
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.folded, self._depth = [], "", "", 0
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._depth += tag == "details"

    def handle_endtag(self, tag):
        self._depth -= tag == "details"

    def handle_data(self, data):
        if self._depth:
            self.folded += data
        else:
            self.text += data


def entries(*saved):
    return [Entry(n + 1, n or None, 1e9, event) for n, event in enumerate(saved)]


def rendered(markdown):
    """By a renderer that trusts everything."""
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    renderer.validateLink = lambda url: True
    return renderer.render(markdown)


@pytest.fixture(params=["markdown", "html"])
def export(request):
    if request.param == "html":
        return lambda *saved, title="T": to_html(entries(*saved), title, FOLDER)
    return lambda *saved, title="T": rendered(to_markdown(entries(*saved), title, FOLDER))


def assert_harmless(html):
    assert html.replace("\n", "").replace("\t", "").isprintable()
    for tag, attributes in Page(html).tags:
        assert tag in HARMLESS_TAGS
        assert not any(name.startswith("on") or name == "src" for name in attributes)
        assert attributes.get("href", "https://").startswith("https://")


def test_messages_and_diffs_are_open_and_output_is_folded(export):
    page = Page(
        export(
            said("slow it down", ("a.py",)),
            replied(Thinking("pondering"), "On it.", ToolCall("1", "edit", "{}"), ToolCall("2", "bash", "{}")),
            Landed((RECORD,), "edit", call_id="1"),
            ended("1", "edit", "Done.", "a.py"),
            ended("2", "bash", "\x1b[31m1 failed", "pytest", "exit 1", "failed"),
            events.Told("for the model alone"),
            events.TurnEnded("failed", "No key."),
            Landed((RECORD,), "undo", uncovered=("big.bin was too large.",)),
        )
    )
    rest = page.text
    for text in ("shop · 2001", "slow it", "a.py", "On it.", "+1 −1", "delay = 3", "No key.", "Undone", "big.bin"):
        assert text in rest
        rest = rest.partition(text)[2]
    assert all(text in page.folded for text in ("pondering", "pytest", "failed · exit 1", "1 failed"))
    assert not any(text in page.text + page.folded for text in ("[31m", "alone", "/shop"))


def test_changes_of_a_call_that_a_crash_cut_off_are_kept(export):
    cut_off = replied(ToolCall("1", "edit", "{}")), Landed((RECORD,), "edit", call_id="1")
    assert "delay = 3" in Page(export(*cut_off)).text
    assert "delay = 3" in Page(export(*cut_off, said("again"))).text.partition("again")[0]


def test_an_answer_keeps_its_markdown(export):
    page = Page(export(replied(ANSWER)))
    assert {"strong", "em", "s", "a", "ol", "blockquote", "table", "pre"} <= {tag for tag, _ in page.tags}
    assert all(text in page.text for text in ("__init__.py", "x|y", 'print("```")'))
    assert rewrite(ANSWER) == ANSWER.replace("__init__", r"\_\_init\_\_")


@pytest.mark.parametrize("bad", HOSTILE)
def test_outside_text_stays_text_everywhere(export, bad):
    record = FileRecord(f"/shop/{bad}", None, None, "moved", 1, 0, f"@@ -1 +1 @@\n+{bad}\n", bad)
    html = export(
        UserSaid(UserMessage(bad, (Image(bad, bad),)), attached=(bad,)),
        replied(Thinking(bad), f"{bad}\n\n```{bad}"),
        *(ended("1", bad, bad, bad, bad), Landed((record,), "undo", uncovered=(bad,))),
        *(events.Told("", bad), events.Compacted(bad, 0), events.TurnEnded("failed", bad), said("the end")),
        title=bad,
    )
    assert_harmless(html)
    assert Page(html).text.rstrip().endswith("the end")


@given(st.lists(st.sampled_from([*HOSTILE, *"`*_\\![]()<|>#-\n\n\n \t", "```", "1. ", "- ", "a", "&#32;", "&#10;"])))
def test_no_mix_of_markdown_gets_through(pieces):
    saved = entries(replied("".join(pieces)), said("the end"))
    for html in (to_html(saved, "T", FOLDER), rendered(to_markdown(saved, "T", FOLDER))):
        assert_harmless(html)
        assert ">the end</" in html


def test_the_page_holds_its_images_and_both_palettes():
    html = to_html(entries(UserSaid(UserMessage("see", (Image("image/png", "AAAA"),)))), "T", FOLDER)
    assert [tag["src"] for _, tag in Page(html).tags if "src" in tag] == ["data:image/png;base64,AAAA"]
    assert "prefers-color-scheme: dark" in html
    assert "default-src 'none'" in html
    assert "url(" not in html
