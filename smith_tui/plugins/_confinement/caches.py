"""Private caches, without which uv, pip, npm and others fail even offline."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from smith_tui.plugins._confinement.namespaces import Layer, Namespaces
from smith_tui.plugins._confinement.policy import real

_CACHES = {"XDG_CACHE_HOME": "~/.cache", "npm_config_cache": "~/.npm", "NPM_CONFIG_CACHE": ""} | dict.fromkeys(
    ("UV_CACHE_DIR", "PIP_CACHE_DIR", "YARN_CACHE_FOLDER", "GOCACHE"), ""
)
"""Each variable, and the folder that is used without it. Those with none default to a folder in another."""


class Caches:
    """Where an overlay can be mounted, each starts out with what the user's own holds. Otherwise it starts empty."""

    def __init__(self, top: Path, namespaces: Namespaces | None, writable: Sequence[Path] = ()) -> None:
        """A cache that is in a `writable` folder is used as it is. Blocking."""
        self.variables: dict[str, str] = {}
        self.folders: list[Path] = []
        self._layers: list[Layer] = []
        for number, (variable, usual) in enumerate(_CACHES.items()):
            if not (named := os.environ.get(variable) or os.path.expanduser(usual)):
                continue
            own, private = real(named), top / str(number) / "cache"
            if any(own.is_relative_to(real(folder)) for folder in writable):
                continue
            private.mkdir(parents=True, exist_ok=True)
            self.variables[variable] = str(private)
            self.folders.append(private)
            if namespaces and own.is_dir() and not top.is_relative_to(own):
                with suppress(OSError):
                    namespaces.mount(layer := Layer(own, private.parent, private))
                    self._layers.append(layer)

    def showing(self, paths: Sequence[Path]) -> Iterator[Path]:
        """Where the private caches show those of `paths` that are in the user's."""
        for layer in self._layers:
            for path in paths:
                if path.is_relative_to(layer.lower):
                    yield layer.target / path.relative_to(layer.lower)
