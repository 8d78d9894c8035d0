"""A project's own settings count only as the user saw them."""

import os

import pytest

from smith_tui.model.errors import SettingsError
from smith_tui.settings.load import load
from smith_tui.settings.paths import Paths
from smith_tui.settings.trust import MAX_BYTES, MAX_ENTRIES, trust


def test_project_counts_once_trusted(paths, project_config):
    project_config.write_text('mode = "auto"\n', encoding="utf-16")
    before = load(paths, {})
    assert (before.settings.mode, before.trusted) == ("ask", False)
    assert [(file.name, file.text) for file in before.untrusted.files] == [(".smith/config.toml", 'mode = "auto"\n')]
    trust(paths, before.untrusted)
    after = load(paths, {})
    assert (after.settings.mode, after.trusted, after.untrusted) == ("auto", True, None)


@pytest.mark.parametrize("name", ["config.toml", "plugins/new.py", "commands/deep/new.md"])
def test_any_change_asks_again_and_is_pointed_out(paths, project_config, name):
    project_config.write_text('mode = "auto"')
    trust(paths, load(paths, {}).untrusted)
    (project_config.parent / name).parent.mkdir(parents=True, exist_ok=True)
    (project_config.parent / name).write_text("# new")
    loaded = load(paths, {})
    assert (loaded.settings.mode, loaded.untrusted.was_trusted) == ("ask", True)
    assert [file.name for file in loaded.untrusted.files if file.is_changed] == [f".smith/{name}"]


def test_list_of_mcp_servers_needs_trust_like_the_rest(paths, project):
    for text in ("{}", '{"mcpServers": {}}'):
        (project / ".mcp.json").write_text(text)
        loaded = load(paths, {})
        assert not loaded.trusted
        assert [(file.name, file.text) for file in loaded.untrusted.files] == [(".mcp.json", text)]
        trust(paths, loaded.untrusted)
        assert load(paths, {}).trusted


def test_change_made_while_the_user_reads_is_not_trusted(paths, project_config):
    project_config.write_text('mode = "ask"')
    shown = load(paths, {}).untrusted
    project_config.write_text('mode = "auto"')
    trust(paths, shown)
    assert not load(paths, {}).trusted


def test_files_behind_links_are_shown_and_watched(paths, project_config, project):
    (project / "code").mkdir()
    (project / "code/a.py").write_text("one")
    (project / "code/again").symlink_to(project / "code")
    (project / ".smith/plugins").symlink_to(project / "code")
    trust(paths, load(paths, {}).untrusted)
    (project / "code/a.py").write_text("two")
    assert [file.text for file in load(paths, {}).untrusted.files] == ["two"]


def test_trust_belongs_to_one_project(paths, project_config, project):
    project_config.write_text("")
    trust(paths, load(paths, {}).untrusted)
    assert not load(Paths.of(project.rename(project.with_name("copy"))), {}).trusted


@pytest.mark.parametrize("data", [b"mode = ", bytes(8)])
def test_broken_project_file_stops_the_start_only_once_trusted(paths, project_config, data):
    project_config.write_bytes(data)
    trust(paths, load(paths, {}).untrusted)
    with pytest.raises(SettingsError, match=r"\.smith/config\.toml"):
        load(paths, {})


@pytest.mark.parametrize(
    "make",
    [
        os.mkfifo,
        lambda path: path.symlink_to("gone"),
        lambda path: path.write_bytes(b"#" * (MAX_BYTES + 1)),
        lambda path: [path.with_name(str(number)).touch() for number in range(MAX_ENTRIES + 1)],
    ],
)
def test_what_cannot_be_shown_cannot_be_trusted(paths, project_config, make):
    make(project_config)
    untrusted = load(paths, {}).untrusted
    assert ".smith" in untrusted.problem
    with pytest.raises(SettingsError):
        trust(paths, untrusted)


def test_damaged_record_asks_again(paths, project_config):
    project_config.write_text("")
    trust(paths, load(paths, {}).untrusted)
    (paths.project_state / "trust.json").write_text("{")
    trust(paths, load(paths, {}).untrusted)
    assert load(paths, {}).trusted


def test_home_folder_as_the_project_leaves_out_smiths_own_files(home, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(home / ".smith/state"))
    paths = Paths.of(home)
    (home / ".smith").mkdir()
    assert load(paths, {}).untrusted is None
    (home / ".smith/config.toml").write_text('mode = "edits"')
    trust(paths, load(paths, {}).untrusted)
    assert load(paths, {}).settings.mode == "edits"
