"""What a draft's commands may not read, whatever the deny rules say."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from smith_tui.plugins._confinement.policy import real

_IN_HOME = """
    .ssh .gnupg .aws .azure .kube .oci .docker/config.json .netrc .git-credentials .npmrc .pypirc .pgpass .vault-token
    .password-store .cargo/credentials .cargo/credentials.toml .gem/credentials .terraform.d/credentials.tfrc.json
    .cache/huggingface/token .cache/huggingface/stored_tokens .local/share/keyrings Library/Keychains
    .claude/.credentials.json .claude.json .codex/auth.json .pi/agent/auth.json .gemini/oauth_creds.json
""".split()  # noqa: SIM905
_IN_CONFIG = ("gcloud", "gh", "glab-cli", "hub", "op", "doctl", "rclone", "git/credentials", "github-copilot")
_KEY = re.compile(r".*_(API_KEY|API_TOKEN|O?AUTH_TOKEN)|AWS_(SECRET_ACCESS_KEY|SESSION_TOKEN|BEARER_TOKEN_.*)|HF_TOKEN")


def secret_paths(own_folders: Sequence[Path]) -> list[Path]:
    """Of Smith's own files, skills and the saved output of commands stay readable. Blocking."""
    home = Path.home()
    config = os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
    paths: list[str | Path] = [*(f"{home}/{name}" for name in _IN_HOME), *(f"{config}/{name}" for name in _IN_CONFIG)]
    if own_folders:
        settings, data, state = own_folders
        paths += [settings / "keys.json", settings / "config.toml", state]
        with suppress(OSError):
            paths += [path for path in data.iterdir() if path.name != "output"]
    return [real(path) for path in paths if os.path.exists(path)]


def secret_variables(key_variables: Collection[str]) -> list[str]:
    return [name for name in os.environ if name in key_variables or _KEY.fullmatch(name)]
