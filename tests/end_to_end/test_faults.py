"""Seeded random runs of the real app through faults. FAULT_SEEDS=1000 makes it the long run."""

import json
import os
import re
import signal
import sys
from collections import Counter
from functools import partial

import psutil
import pytest

from rig.mischief import NAMES, Model, User
from rig.scripted_model import ScriptedModel
from rig.smith import PATIENCE, Screen, eventually
from rig.terminal import Terminal

STEPS = 30
WIRES = ("openai-chat", "anthropic", "openai", "gemini")
START = "first line\nEND\n"
# Root would write into a read-only folder.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def left_in(folder):
    found = (each.info for each in psutil.process_iter(["cwd", "cmdline", "name", "status", "ppid"]))
    return [each for each in found if each["cwd"] == str(folder)]


@pytest.mark.skipif(sys.platform != "linux", reason="It sets the limits of another process, as only Linux can.")
@pytest.mark.parametrize("seed", range(int(os.environ.get("FAULT_SEEDS", "8"))))
def test_nothing_is_lost_and_nothing_lands_unseen(smith, seed):
    smith.write(dict.fromkeys(NAMES, START))
    smith.configure('idle_timeout = 0.5\n[permissions]\nallow = ["bash(touch allowed)"]\n')
    smith.env["PYTHONDONTWRITEBYTECODE"] = "1"  # under a limit on size, Python would leave its caches cut short
    model = Model(seed)
    user = User(seed, smith, model)
    with ScriptedModel(model) as server:
        while True:
            wire = WIRES[(seed + user.done.count("kill")) % len(WIRES)]
            argv = smith.argv(server.url, wire, "ask", ["-c"] * has_conversation(smith))
            with Terminal([*AS_A_USER, *argv], smith.project, smith.env, 120, 40) as terminal:
                screen = Screen(terminal, server.requests)
                screen.see("scripted")
                assert eventually(partial(has_title, terminal))
                alive = True
                while alive and len(user.done) < STEPS:
                    assert terminal.alive, (user.done, screen.text)
                    alive = user.act(screen)
                if alive:
                    os.kill(terminal.pid, signal.SIGTERM) if seed % 2 else screen.press("\x03\x03\x03")
                    assert terminal.wait(PATIENCE) == (128 + signal.SIGTERM if seed % 2 else 0), screen.text
                    assert terminal.left_changed() == set()
                assert eventually(lambda: not left_in(smith.project)), (user.done, left_in(smith.project))
                assert b"fault of its own" not in terminal.output
            if alive:
                break

    (smith.project / "sub").chmod(0o755)
    run = smith.ok(flags=["-c"] * has_conversation(smith))
    messages = run.requests[0].body["messages"]
    calls = Counter(each["id"] for message in messages for each in message.get("tool_calls", ()))
    assert calls == Counter(message["tool_call_id"] for message in messages if message["role"] == "tool")
    assert sum(calls.values()) == sum(event["type"] == "call_ended" for event in saved(smith)), user.done

    tree = {name: data.decode() for name, data in smith.tree().items()}
    assert set(re.findall(r"model\d+x", json.dumps(tree))) <= user.approved, user.done
    assert all(f"{token}\n" in tree[name] for name, token in user.written), user.done
    assert all(re.fullmatch(r"(sub/)?model\d+x|allowed", name) for name in tree.keys() - NAMES), user.done
    for name in NAMES:
        assert re.sub(r"(model|user)\d+x\n", "", tree[name]) == START, user.done


def saved(smith):
    """The events of the latest conversation, less torn lines."""
    lines = smith.conversations()[-1].read_bytes().split(b"\n")[1:-1] if smith.conversations() else []
    return [json.loads(line)["event"] for line in lines if line.endswith(b"}}")]


def has_conversation(smith):
    return any(event["type"] == "user" for event in saved(smith))


def has_title(terminal):
    """Smith sets it once it is ready."""
    return "Smith · project".encode() in terminal.output
