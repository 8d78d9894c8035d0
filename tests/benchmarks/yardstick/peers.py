"""How to launch each assistant against a scripted model, with its own network use switched off.

Everything else is left at the program's defaults, except that tool calls are approved without
asking or sandboxing and the context window is large enough that nothing is compacted.
"""

import json
import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rig.scripted_model import Call

KEY = "dummy-key"
WINDOW = 1_000_000


def _bash(command: str) -> Call:
    return Call("bash", {"command": command})


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    resume: Sequence[str] = ("--continue",)  # appended to argv
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # relative to HOME
    shell: Callable[[str], Call] = _bash
    escapes: int = 1  # presses of Esc that interrupt


@dataclass(frozen=True)
class Place:
    peers: Path
    home: Path
    url: str
    smith: str = ""

    @property
    def project(self) -> Path:
        return self.home / "project"

    @property
    def modules(self) -> Path:
        return self.peers / "npm" / "node_modules"


def smith(at: Place) -> Launch:
    flags = ["--provider", "openai-chat", "--base-url", at.url, "--model", "scripted", "--mode", "auto"]
    flags += ["--context-window", str(WINDOW)]
    folders = {"CONFIG": ".config", "DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache"}
    return Launch(
        [*shlex.split(at.smith), *flags],
        env={f"XDG_{name}_HOME": str(at.home / folder) for name, folder in folders.items()},
    )


def pi(at: Place) -> Launch:
    model = {"id": "scripted", "contextWindow": WINDOW}
    provider = {"baseUrl": at.url, "api": "openai-completions", "apiKey": KEY, "models": [model]}
    return Launch(
        [str(at.modules / ".bin" / "pi"), "--offline", "--provider", "yardstick", "--model", "scripted"],
        env={"PATH": f"{at.peers / 'node22' / 'bin'}{os.pathsep}{os.defpath}"},
        files={".pi/agent/models.json": json.dumps({"providers": {"yardstick": provider}})},
    )


def codex(at: Place) -> Launch:
    config = f"""
        model = "scripted"
        model_provider = "yardstick"
        model_context_window = {WINDOW}
        approval_policy = "never"
        sandbox_mode = "danger-full-access"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        otel.metrics_exporter = "none"
        tui.show_tooltips = false
        [features]
        api_key_model_discovery = false
        apps = false
        daemon_auto_start = false
        daemon_updates = false
        in_app_updates = false
        plugins = false
        remote_plugin = false
        [model_providers.yardstick]
        name = "yardstick"
        base_url = "{at.url}"
        env_key = "OPENAI_API_KEY"
        wire_api = "responses"
        [projects."{at.project}"]
        trust_level = "trusted"
    """
    return Launch(
        [str(at.modules / "@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex")],
        resume=("resume", "--last"),
        files={".codex/config.toml": config},
        shell=lambda command: Call("exec_command", {"cmd": command}),
    )


def opencode(at: Place) -> Launch:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": at.url, "apiKey": KEY},
        "models": {"scripted": {"limit": {"context": WINDOW, "output": 32_000}}},
    }
    config: dict[str, Any] = {
        "model": "yardstick/scripted",
        "provider": {"yardstick": provider},
        "enabled_providers": ["yardstick"],
        "permission": "allow",
        "autoupdate": False,
        "share": "disabled",
    }
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    return Launch(
        [str(at.modules / "opencode-linux-x64/bin/opencode")],
        env={f"OPENCODE_DISABLE_{name}": "1" for name in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")},
        files={
            ".config/opencode/opencode.json": json.dumps(config),
            # With these two present it does not try to download its plugin kit at launch.
            ".config/opencode/package-lock.json": json.dumps(lock),
            ".config/opencode/node_modules/.keep": "",
        },
        shell=lambda command: Call("bash", {"command": command, "description": "Run a command"}),
        escapes=2,
    )


def _vibe(at: Place, venv: str) -> Launch:
    config = f"""
        active_model = "scripted"
        enable_telemetry = false
        enable_update_checks = false
        enable_auto_update = false
        enable_connectors = false
        experiments.enable = false
        [[providers]]
        name = "mistral"  # replaces the built-in provider, so no model points anywhere else
        api_base = "{at.url}"
        api_key_env_var = "MISTRAL_API_KEY"
        [[models]]
        name = "scripted"
        alias = "scripted"
        provider = "mistral"
        auto_compact_threshold = {WINDOW}
    """
    return Launch(
        [str(at.peers / venv / "bin/vibe"), "--trust", "--auto-approve"],
        env={"MISTRAL_API_KEY": KEY},  # without it 3.x opens on its sign-in screen
        files={".vibe/config.toml": config},
    )


RECIPES: dict[str, Callable[[Place], Launch]] = {
    "smith": smith,
    "baseline": smith,  # another build of Smith
    "pi": pi,
    "codex": codex,
    "opencode": opencode,
    "vibe": lambda at: _vibe(at, "vibe"),  # 3.x: a Rust interface over a Python server
    "vibe2": lambda at: _vibe(at, "vibe2"),  # 2.x: Python and Textual
}


def prepare(name: str, at: Place) -> tuple[Launch, dict[str, str]]:
    """Write the program's configuration under its HOME; return its recipe and its whole environment."""
    launch = RECIPES[name](at)
    for relative, content in (launch.files | {"project/README.md": "# Example\n", "tmp/.keep": ""}).items():
        path = at.home / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    env = {
        "PATH": os.defpath,
        "TERM": "xterm-256color",
        "COLORTERM": "truecolor",
        "LANG": "C.UTF-8",
        "HOME": str(at.home),
        "TMPDIR": str(at.home / "tmp"),  # so that spooled tool output is removed with HOME
        "OPENAI_API_KEY": KEY,
    }
    return launch, env | launch.env
