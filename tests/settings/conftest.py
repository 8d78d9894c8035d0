"""A project's paths, and ways to fill its settings files."""

import pytest

from smith_tui.settings.paths import Paths


@pytest.fixture
def paths(project):
    return Paths.of(project)


@pytest.fixture
def config(paths):
    """The path of the user's settings, in a folder that exists."""
    paths.config.mkdir(parents=True)
    return paths.config / "config.toml"


@pytest.fixture
def project_config(project):
    (project / ".smith").mkdir()
    return project / ".smith/config.toml"
