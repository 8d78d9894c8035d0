"""A project's places, and ways to fill its settings files."""

import pytest

from smith_tui.settings.places import Places


@pytest.fixture
def places(project):
    return Places.of(project)


@pytest.fixture
def config(places):
    """The path of the user's settings, in a folder that exists."""
    places.config.mkdir(parents=True)
    return places.config / "config.toml"


@pytest.fixture
def project_config(project):
    (project / ".smith").mkdir()
    return project / ".smith/config.toml"
