import pytest
from textual.app import App

from smith_tui.ui.terminal.clipboard import copy
from smith_tui.ui.terminal.external_editor import edit_text


@pytest.fixture
def xclip(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DISPLAY", "none")
    monkeypatch.delenv("SSH_CONNECTION", raising=False)
    script = tmp_path / "xclip"
    script.write_text(f"#!/bin/sh\n/bin/cat > {tmp_path}/copied\n")
    script.chmod(0o755)
    return script


async def test_copy_is_claimed_when_a_local_tool_took_it(xclip):
    assert await copy(App(), "héllo") == "Copied."
    assert xclip.with_name("copied").read_text() == "héllo"


async def test_copy_is_not_claimed_over_ssh(xclip, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "set")
    assert (await copy(App(), "hello")).startswith("Not copied")


async def test_copy_is_not_claimed_when_the_tool_fails(xclip):
    xclip.write_text("#!/bin/sh\nexit 1\n")
    assert (await copy(App(), "hello")).startswith("Not copied")


async def test_copy_over_ssh_goes_through_tmux_and_is_not_claimed(xclip, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "set")
    monkeypatch.setenv("TMUX", "set")
    xclip.rename(xclip.with_name("tmux"))
    assert "does not confirm" in await copy(App(), "héllo")
    assert xclip.with_name("copied").read_text() == "héllo"


@pytest.mark.parametrize(
    ("given", "saved", "result"),
    [
        ("a\n", "b\r\né\r\n".encode("utf-16"), "b\né\n"),
        ("a\r\n", b"b\nc\r\n", "b\r\nc\r\n"),
        ("a\r\nb\n", b"a\r\nc\n", "a\r\nc\n"),
        ("caf\udce9\n", b"caf\xe9!\n", "caf\udce9!\n"),
    ],
)
async def test_edited_text_keeps_its_own_line_ends_and_bytes(tmp_path, monkeypatch, given, saved, result):
    (tmp_path / "saved").write_bytes(saved)
    monkeypatch.setenv("EDITOR", f"cp {tmp_path}/saved")
    assert await edit_text(App(), given, ".py") == result
