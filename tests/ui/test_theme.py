import re
import sys

import pytest
from rich.color import ColorSystem

from rig.terminal import Terminal
from smith_tui.model.errors import SmithError
from smith_tui.ui.theme.app import ThemedApp
from smith_tui.ui.theme.theme import load_theme, theme_names
from smith_tui.ui.theme.tokens import COLORS, ROLES

PAINTED = [name for name in theme_names() if name != "terminal"]
SYNTAX = ["text", "keyword", "string", "number", "function", "type", "comment"]


def luminance(color):
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in color.get_truecolor().normalized]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def too_faint(theme, pairs, least, system=ColorSystem.TRUECOLOR):
    """The combinations of roles whose WCAG contrast ratio is under `least`."""
    ratios = {}
    for roles in pairs:
        style = theme.style(f"background {roles}")
        low, high = sorted(luminance(color.downgrade(system)) for color in (style.color, style.bgcolor))
        ratios[roles] = round((high + 0.05) / (low + 0.05), 2)
    return {roles: ratio for roles, ratio in ratios.items() if ratio < least}


READ = [
    *("muted", "accent", "success", "warning", "error", "added", "removed", "user", "panel muted", "panel accent"),
    *("selection", "match", "current_match", "added_word", "removed_word", "added_gutter", "removed_gutter"),
    *(f"{ground} {role}" for ground in ("surface", "cursor_line", "added_line", "removed_line") for role in SYNTAX),
]


def save(home, text, name="mine", encoding="utf-8"):
    (home / "themes").mkdir(exist_ok=True)
    (home / "themes" / f"{name}.toml").write_bytes(text.encode(encoding))


@pytest.mark.parametrize("name", theme_names())
def test_a_bundled_theme_is_complete(name):
    theme = load_theme(name)
    assert set(theme.colors) == set(COLORS)
    assert all(theme.style(role) is not None for role in ROLES)


@pytest.mark.parametrize("name", PAINTED)
def test_text_is_readable(name):
    theme = load_theme(name)
    assert not too_faint(theme, READ, 7 if name == "high-contrast" else 4.5)
    assert not too_faint(theme, ["faint", "panel faint"], 3)


@pytest.mark.parametrize("name", PAINTED)
def test_with_256_colours_text_is_readable_and_diffs_keep_their_hue(name):
    theme = load_theme(name).in_256_colors()
    assert not too_faint(theme, READ, 3, ColorSystem.EIGHT_BIT)
    roles = ["added_line", "added_word", "removed_line", "removed_word", "background", "selection"]
    grounds = [theme.style(role).bgcolor.downgrade(ColorSystem.EIGHT_BIT).get_truecolor() for role in roles]
    assert len(set(grounds)) == len(roles)
    assert all(len(set(ground)) > 1 for ground in grounds[:4])


def test_no_color_leaves_marks_that_can_be_told_apart(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    theme = ThemedApp().looks
    styles = [theme.style(f"background {role}") for role in ROLES]
    assert all(style.color.is_default and style.bgcolor.is_default for style in styles)
    marks = ["text", "selection", "cursor_line", "match", "current_match", "added_line"]
    assert len({theme.style(f"background {role}") for role in marks}) == len(marks)
    assert theme.style("added_word").reverse


@pytest.mark.parametrize(
    ("environment", "ground"),
    [
        ({"TERM": "xterm-256color", "COLORTERM": "truecolor"}, "#14161b"),
        ({"TERM": "xterm-256color"}, "#121212"),
        ({"TERM": "xterm"}, "default"),
    ],
)
def test_the_theme_is_fitted_to_the_terminal(home, environment, ground):
    script = (
        "from smith_tui.ui.theme.app import ThemedApp; print('is', ThemedApp().looks.colors['background']); input()"
    )
    with Terminal([sys.executable, "-c", script], home, {"HOME": str(home), **environment}) as terminal:
        terminal.wait_for(f"is {ground}", timeout=60)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_theme_extends_a_bundled_one(home, encoding):
    text = 'extends = "smith-light"\r\n[colors]\r\naccent = "#ff0000"\r\n[styles]\r\nlink = "bold accent"\r\n'
    save(home, text, encoding=encoding)
    theme = load_theme("mine", home)
    assert "mine" in theme_names(home)
    assert not theme.dark
    assert str(theme.in_256_colors().style("link")) == "bold #ff0000"
    assert theme.style("text") == load_theme("smith-light").style("text")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n[colors", "end of document"),
        ('[colors]\nacent = "red"', 'Did you mean "accent"?'),
        ('[colors]\naccent = "#12"', "not a colour"),
        ("[colors]\naccent = 1", "must be a string"),
        ("colors = 1", "must be a table"),
        ('dark = "yes"', "true or false"),
        ('[styles]\nlink = "blod"', "not a style"),
        ('[styles]\nlink = "link https://example.com"', "not a style"),
        ('extends = "mine"', "no theme named"),
        ("#" * 200_000, "at most"),
    ],
    ids=range(10),
)
def test_a_broken_theme_is_named_with_its_cause(home, text, cause):
    save(home, text)
    with pytest.raises(SmithError, match=rf"mine\.toml: .*{re.escape(cause)}"):
        load_theme("mine", home)


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(SmithError, match='Did you mean "smith-dark"'):
        load_theme("smith-drak")


async def test_saving_a_theme_again_restyles_the_style_sheets(home):
    app = ThemedApp()
    async with app.run_test() as pilot:
        for color in ("#102030", "#302010"):
            save(home, f'[colors]\nbackground = "{color}"')
            app.apply_theme(load_theme("mine", home))
            await pilot.pause()
            assert app.screen.styles.background.hex == color
