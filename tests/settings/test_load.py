"""Reading settings from their layers, and refusing wrong ones."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smith_tui.model.errors import SettingsError
from smith_tui.settings.load import load
from smith_tui.settings.schema import Settings
from smith_tui.settings.trust import trust

SAMPLE = (Path(__file__).parents[1] / "formats/config-1.toml").read_text(encoding="utf-8")


def refusal(paths, **flags):
    with pytest.raises(SettingsError) as error:
        load(paths, flags)
    return str(error.value)


def test_without_files_the_defaults_hold_and_nothing_is_written(paths, home):
    loaded = load(paths, {})
    assert (loaded.settings, loaded.trusted, loaded.untrusted) == (Settings(), False, None)
    assert not list(home.iterdir())


def test_without_files_no_heavy_module_is_loaded(project):
    program = (
        "import sys, pathlib; from smith_tui.settings.load import load; from smith_tui.settings.paths import Paths;"
        "load(Paths.of(pathlib.Path.cwd()), {}); print(*{'pydantic', 'tomllib', 'tomlkit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=project).strip() == b""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"])
def test_encoding_and_line_ends_change_nothing_and_stay(paths, config, encoding, line_end):
    config.write_bytes(data := SAMPLE.replace("\n", line_end).encode(encoding))
    settings = load(paths, {}).settings
    assert settings.permissions.deny == ("read(.env)", "bash(rm *)")
    assert settings.providers["office"].headers == {"X-Team": "café"}
    assert config.read_bytes() == data


def test_each_layer_overrides_the_one_before(paths, config, project_config, monkeypatch):
    config.write_text('theme = "user"\nmodel = "user"\ndialect = "user"\nbase_url = "user"')
    project_config.write_text('model = "project"\ndialect = "project"\nbase_url = "project"')
    trust(paths, load(paths, {}).untrusted)
    for name, value in {"DIALECT": "variable", "BASE_URL": "variable", "THEME": ""}.items():
        monkeypatch.setenv(f"SMITH_{name}", value)
    found = load(paths, {"base_url": "flag", "model": None}).settings
    assert (found.theme, found.model, found.dialect, found.base_url) == ("user", "project", "variable", "flag")


def test_tables_merge_and_a_project_cannot_drop_deny_rules(paths, config, project_config):
    config.write_text(SAMPLE)
    project_config.write_text('permissions = {deny = [], allow = ["edit(*)"]}\nproviders.office.model = "small"')
    trust(paths, load(paths, {}).untrusted)
    settings = load(paths, {"plugins": ("web", "todo")}).settings
    assert settings.permissions.deny == ("read(.env)", "bash(rm *)")
    assert settings.permissions.allow == ("bash(git status)", "bash(pytest *)", "edit(*)")
    assert (settings.providers["office"].wire, settings.providers["office"].model) == ("openai-chat", "small")
    assert settings.plugins == ("todo", "web")


def test_another_provider_drops_what_belonged_to_the_first(paths, config):
    config.write_text('provider = "a"\nmodel = "m"\nbase_url = "u"\ncontext_window = 9')
    other = load(paths, {"provider": "b"}).settings
    assert (other.model, other.base_url, other.context_window) == ("", "", None)
    assert load(paths, {"provider": "a"}).settings.model == "m"


def test_variables_are_converted_and_checked(paths, monkeypatch):
    for name, value in {"CONTEXT_WINDOW": "8192", "NOTIFY": "off", "TOOLS": "read, ls", "IDLE_TIMEOUT": "1.5"}.items():
        monkeypatch.setenv(f"SMITH_{name}", value)
    found = load(paths, {}).settings
    assert (found.context_window, found.notify, found.tools, found.idle_timeout) == (8192, False, ("read", "ls"), 1.5)
    assert refusal(paths, context_window=0).startswith("--context-window: ")
    monkeypatch.setenv("SMITH_MODE", "yolo")
    assert refusal(paths).startswith('SMITH_MODE: "mode" must be one of "ask"')


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ('model = "x\n', 1, "never closed"),
        ('\nmodel = "x', 2, "never closed"),
        ("\nmodel = 'x\ntheme = 1\n\n", 2, "never closed"),
        ('\nmodel = """x\ntheme = "y"\n\n', 2, "never closed"),
        ("\nmodel = '''x\ntheme = 'y'\n\n", 2, "never closed"),
        ('\nplugins = ["a",\n\n', 2, "closing ]"),
        ("model = x", 1, "quotes"),
        ("model = “x”", 1, "straight quotes"),
        ('model\u00a0= "x"', 1, "no-break"),
        ('model = "x"\nmodel = "y"\n', 2, "twice"),
        ('# modle\n\nmodle = "x"', 3, 'unknown key "modle". Did you mean "model"?'),
        ('model = """\nmodle = 1\n"""\nmodle = 1', 4, "modle"),
        ("\n[permission]\ndeny = []", 2, '"permissions"'),
        ("[permissions]\nallow = []\ndenny = []", 3, '"deny"'),
        ('[providers.a]\nmodel = "x"\n[providers.b]\nmodel = 1', 4, '"providers.b.model" must be text'),
        ('deny = ["read(.env)"]', 1, "under [permissions]"),
        ('[permissions]\nmode = "auto"', 2, "top of the file"),
        ('api_key = "hunter2"', 1, "key_variable"),
        ('[permissions]\ndeny = "read(.env)"', 2, "a list"),
        ("[[permissions]]", 1, "a table"),
        ('[permissions]\ndeny = [\n  "bash(rm *)",\n  "bash(rm *",\n]', 4, "not a valid rule"),
        ('mode = "yolo"', 1, '"ask", "draft", "edits", "auto", "read-only"'),
        ('notify = "no"', 1, "true or false"),
        *((f"context_window = {value}", 1, "whole number above 0") for value in ("0", "true", "1.5", '"8k"')),
        *((f"idle_timeout = {value}", 1, "number above 0") for value in ("nan", "inf", "-1")),
        ("future = 1\nversion = 2", 2, "newer Smith"),
        ('version = "1"', 1, "must be 1"),
    ],
)
def test_mistake_names_the_file_the_line_and_the_fix(paths, config, text, line, said):
    config.write_text(text)
    message = refusal(paths)
    assert message.startswith(f"{config}, line {line}: ")
    assert said in message
    assert "hunter2" not in message
    assert config.read_text() == text


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (Path.mkdir, "a folder"),
        (os.mkfifo, "a pipe"),
        (lambda path: path.symlink_to("gone"), "leads nowhere"),
        (lambda path: path.symlink_to(path), "cannot be read"),
        (lambda path: path.write_bytes(b"#" * 2_000_000), "limit"),
        (lambda path: path.write_bytes(bytes(64)), "not text"),
        (lambda path: path.write_text("a = " + "[" * 5000), "nested too deeply"),
    ],
)
def test_unreadable_file_stops_the_start(paths, config, make, said):
    make(config)
    assert str(config) in refusal(paths)
    assert said in refusal(paths)


@given(st.integers(0, len(SAMPLE)), st.integers(0, 20), st.binary(max_size=4))
def test_any_damage_loads_or_names_the_file(paths, config, start, length, junk):
    data = SAMPLE.encode()
    config.write_bytes(data[:start] + junk + data[start + length :])
    try:
        load(paths, {})
    except SettingsError:
        assert refusal(paths).startswith(str(config))
