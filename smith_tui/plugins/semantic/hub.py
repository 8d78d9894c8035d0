"""Finding a model's files in a folder or in the Hugging Face cache, and fetching them on request."""

import asyncio
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE
from pathlib import Path

from smith_tui.api import ToolError

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_VOCABULARY = "tokenizer.json"
_QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}


def is_folder(model: str) -> bool:
    return model.startswith(("/", "~", "."))


def host() -> str:
    return os.environ.get("HF_ENDPOINT", "https://huggingface.co").partition("://")[2].rpartition("@")[2].rstrip("/")


def find(model: str, project: Path) -> tuple[Path, Path] | None:
    """The weights and the vocabulary, or None if they would have to be fetched. Blocking, and contacts nothing."""
    if is_folder(model):
        folder = project / os.path.expanduser(model)
        weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
        if not (weights and (folder / _VOCABULARY).is_file()):
            raise ToolError(f"The model's folder {folder} must hold {_VOCABULARY} and one of {', '.join(_WEIGHTS)}.")
        return weights, folder / _VOCABULARY
    from huggingface_hub import try_to_load_from_cache

    try:
        *candidates, vocabulary = (try_to_load_from_cache(model, name) for name in (*_WEIGHTS, _VOCABULARY))
    except ValueError as error:
        raise ToolError(
            f'"{model}" is neither a model\'s name nor a path that starts with /, ~ or ".": {error}'
        ) from None
    found = next((path for path in candidates if isinstance(path, str)), None)
    return (Path(found), Path(vocabulary)) if found and isinstance(vocabulary, str) else None


async def download(model: str) -> None:
    """In a process of its own, because the client cannot be stopped from within, and prints."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-Pm", __name__, model),
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=DEVNULL,
        env=os.environ | _QUIET,
        start_new_session=True,
    )
    try:
        why, _ = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise ToolError(f"Could not download {model} from {host()}: {why.decode(errors='replace').strip()}")


def _fetch(model: str) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    hf_hub_download(model, _VOCABULARY)
    for name in _WEIGHTS:
        try:
            hf_hub_download(model, name)
        except RemoteEntryNotFoundError:
            continue
        return
    raise LookupError("It has no weights in ONNX.")


if __name__ == "__main__":
    try:
        _fetch(sys.argv[1])
    except Exception as failure:
        print(" ".join(str(failure).split())[:400])
        sys.exit(1)
