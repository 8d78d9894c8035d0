"""Themes: a palette, and the style that it gives each role. Widgets ask for roles, never for colours."""

import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rich.errors import StyleSyntaxError
from rich.style import Style
from textual.theme import Theme as TextualTheme

from smith_tui.model.errors import SmithError, did_you_mean
from smith_tui.settings.textfile import as_text
from smith_tui.ui.theme.tokens import COLORS, ROLES, TOKENS, WITHOUT_COLOR

DEFAULT = "smith-dark"
_MAX_BYTES = 100_000
_PACKAGE = Path(__file__).parents[2]
# A wheel carries the themes inside the package; a checkout has them beside it.
_BUNDLED = _PACKAGE / "themes" if (_PACKAGE / "themes").is_dir() else _PACKAGE.parent / "themes"
_ANSI = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_COLOR = re.compile(rf"#[0-9a-fA-F]{{6}}|default|(bright_)?({'|'.join(_ANSI)})")


@dataclass(frozen=True, eq=False)
class Theme:
    name: str
    dark: bool
    colors: Mapping[str, str]
    styles: Mapping[str, str]
    """Each role's style in Rich's words, where the name of a palette colour stands for that colour."""
    colors_256: Mapping[str, str]
    """Stand-ins for the colours that a 256-colour terminal would round badly."""
    _cache: dict[object, Style] = field(default_factory=dict, init=False, repr=False)

    def style(self, role: str) -> Style:
        """The style of a role in `roles.ROLES`. Of several, separated by spaces, the later ones win."""
        if (style := self._cache.get(role)) is None:
            style = self._cache[role] = Style.combine(self._parse(self.styles[name]) for name in role.split())
        return style

    def syntax(self, token_type: tuple[str, ...]) -> Style:
        """The style of a Pygments token type. It has no background."""
        if (style := self._cache.get(token_type)) is None:
            kinds = (".".join(token_type[:length]) for length in range(len(token_type), 0, -1))
            role = next((TOKENS[kind] for kind in kinds if kind in TOKENS), "text")
            style = self._cache[token_type] = self.style(role)
        return style

    def in_256_colors(self) -> "Theme":
        return replace(self, colors={**self.colors, **self.colors_256})

    def without_color(self) -> "Theme":
        """Weight, underlining and reverse video stand in for colour."""
        return replace(self, colors=dict.fromkeys(COLORS, "default"), styles={**ROLES, **WITHOUT_COLOR})

    def textual(self) -> TextualTheme:
        """For style sheets, where every palette colour is a variable: `$muted`, `$added-word`."""
        css = {name.replace("_", "-"): _for_css(color) for name, color in self.colors.items()}
        native = not self.colors["background"].startswith("#")
        chosen = "reverse" if native else "none"
        variables = css | {
            "ansi-background": "ansi_black" if self.dark else "ansi_bright_white",
            "ansi-foreground": "ansi_white" if self.dark else "ansi_black",
            "text-muted": css["muted"],
            "text-disabled": css["faint"],
            "border-blurred": css["border"],
            "scrollbar": css["faint"],
            "scrollbar-hover": css["muted"],
            "scrollbar-active": css["accent"],
            "scrollbar-background": css["background"],
            "block-cursor-foreground": css["text"],
            "block-cursor-background": css["selection"],
            "block-cursor-text-style": chosen,
            "input-selection-background": css["selection"],
            "screen-selection-background": css["selection"],
        }
        return TextualTheme(
            name=self.name,
            dark=self.dark,
            ansi=native,
            primary=css["accent"],
            accent=css["accent"],
            success=css["success"],
            warning=css["warning"],
            error=css["error"],
            foreground=css["text"],
            background=css["background"],
            surface=css["surface"],
            panel=css["panel"],
            variables=variables,
        )

    def _parse(self, words: str) -> Style:
        return Style.parse(" ".join(self.colors.get(word, word) for word in words.split()))


def theme_names(config_folder: Path | None = None) -> list[str]:
    return sorted(_files(config_folder))


def theme_file(name: str, config_folder: Path | None = None) -> Path:
    """A user's theme hides a bundled one of the same name."""
    files = _files(config_folder)
    if name not in files:
        raise SmithError(f'There is no theme named "{name}". {_suggest(name, sorted(files))}')
    return files[name]


def load_theme(name: str, config_folder: Path | None = None) -> Theme:
    """Raises `SmithError`, naming the file and the cause."""
    path = theme_file(name, config_folder)
    try:
        return _build(name, _read(path), bundled=path.parent == _BUNDLED)
    except OSError as error:
        raise SmithError(f"{path}: the theme cannot be read: {error.strerror}.") from error
    except (ValueError, SmithError) as error:
        raise SmithError(f"{path}: {error}") from error


def _files(config_folder: Path | None) -> dict[str, Path]:
    folders = [_BUNDLED, config_folder / "themes"] if config_folder else [_BUNDLED]
    return {path.stem: path for folder in folders for path in folder.glob("*.toml") if path.is_file()}


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"a theme may hold at most {_MAX_BYTES:,} bytes.")
    return tomllib.loads(as_text(path.read_bytes()))


def _build(name: str, data: dict[str, Any], bundled: bool) -> Theme:
    _check_keys(data, ("extends", "dark", "colors", "colors_256", "styles"), "key")
    dark = data.get("dark", True)
    if not isinstance(dark, bool):
        raise ValueError('"dark" must be true or false.')
    if bundled:
        parent = Theme(name, dark, {}, ROLES, {})
    else:
        parent = load_theme(str(data.get("extends", DEFAULT if dark else "smith-light")))
    colors = _palette(data, "colors")
    inherited_256 = {key: color for key, color in parent.colors_256.items() if key not in colors}
    theme = Theme(
        name,
        data.get("dark", parent.dark),
        {**parent.colors, **colors},
        {**parent.styles, **_table(data, "styles", ROLES)},
        inherited_256 | _palette(data, "colors_256"),
    )
    for role in data.get("styles", ()):
        _check_style(theme, role)
    return theme


def _table(data: dict[str, Any], section: str, known: Collection[str]) -> dict[str, str]:
    table = data.get(section, {})
    if not isinstance(table, dict):
        raise ValueError(f'"{section}" must be a table: [{section}].')
    _check_keys(table, known, f"key in [{section}]")
    for key, value in table.items():
        if not isinstance(value, str):
            raise ValueError(f"{section}.{key} must be a string in quotes.")
    return table


def _palette(data: dict[str, Any], section: str) -> dict[str, str]:
    colors = _table(data, section, COLORS)
    for key, color in colors.items():
        if not _COLOR.fullmatch(color):
            raise ValueError(f'{section}.{key}: "{color}" is not a colour. Write "#rrggbb", "default" or "bright_red".')
    return colors


def _check_style(theme: Theme, role: str) -> None:
    try:
        if not theme.style(role).link:
            return
    except StyleSyntaxError:
        pass
    raise ValueError(f'styles.{role}: "{theme.styles[role]}" is not a style. Write one like "bold accent on panel".')


def _check_keys(table: dict[str, Any], known: Collection[str], kind: str) -> None:
    for key in table:
        if key not in known:
            raise ValueError(f'unknown {kind}: "{key}". {_suggest(key, list(known))}')


def _suggest(word: str, known: list[str]) -> str:
    return did_you_mean(word, known, f"Choose from: {', '.join(known)}.")


def _for_css(color: str) -> str:
    return color if color.startswith("#") else f"ansi_{color}"
