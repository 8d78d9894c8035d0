"""Finding a provider's key, and keeping it out of errors."""

import asyncio
import contextlib
import os
import re
import signal
from asyncio.subprocess import DEVNULL, PIPE
from dataclasses import field

from smith_tui.model.errors import ProviderError
from smith_tui.model.frozen import frozen
from smith_tui.model.requests import Endpoint
from smith_tui.providers.presets import PRESETS, vendor_of

COMMAND_TIMEOUT = 60.0
_KEY_HEADERS = {"authorization", "x-api-key", "api-key", "x-goog-api-key"}


@frozen
class Key:
    value: str = field(default="", repr=False)
    source: str = ""
    """The variable's name, or words for another source."""


async def find_key(endpoint: Endpoint, stored: str) -> Key:
    """The first of the endpoint's variables, its command and the stored key. Empty where none is needed."""
    for variable in endpoint.key_variables:
        if value := os.environ.get(variable, "").strip():
            return _checked(Key(value, variable))
    if endpoint.key_command:
        return _checked(Key(await _run(endpoint), "the output of key_command"))
    if stored.strip():
        return _checked(Key(stored.strip(), "Smith's saved keys"))
    if _needs_key(endpoint):
        raise ProviderError(f"There is no key for {endpoint.name}. {_how_to_set(endpoint)}")
    return Key()


def advice_on_refusal(endpoint: Endpoint, key: Key) -> str:
    if not key.value:
        return f"No key was sent. {_how_to_set(endpoint)}"
    if key.source in endpoint.key_variables or not endpoint.key_variables:
        return f"Check the key in {key.source}."
    return f"Check the key in {key.source}, or set {endpoint.key_variables[0]}."


def hide(text: str, key: Key, endpoint: Endpoint) -> str:
    """Blank out the key, and whatever in the endpoint's headers or URL may be one."""
    in_headers = [word for value in endpoint.headers.values() for word in value.split() if len(word) >= 8]
    in_url = re.findall(r"(?<=:)[^/:@]+(?=@)|(?<==)[^&]{8,}", endpoint.base_url)
    for secret in sorted(filter(None, (key.value, *in_headers, *in_url)), key=len, reverse=True):
        # A stand-in such as "x" is hidden only as a word, or the rest would be unreadable.
        pattern = re.escape(secret).replace("/", r"\\?/")
        text = re.sub(pattern if len(secret) >= 8 else rf"(?<!\w){pattern}(?!\w)", "[hidden]", text)
    return text


def _needs_key(endpoint: Endpoint) -> bool:
    if endpoint.local or _KEY_HEADERS & {name.lower() for name in endpoint.headers}:
        return False
    # A preset pointed at another server may well do without. A variable that the user named is meant to be set.
    usual = {variable for preset in PRESETS for variable in preset.key_variables}
    return bool(vendor_of(endpoint)) or not usual.issuperset(endpoint.key_variables)


def _how_to_set(endpoint: Endpoint) -> str:
    if endpoint.key_variables:
        return f"Set {endpoint.key_variables[0]}."
    return f"Set key_variable or key_command under [providers.{endpoint.name}] in config.toml."


def _checked(key: Key) -> Key:
    if not (key.value.isascii() and key.value.isprintable()):
        raise ProviderError(f"The key in {key.source} has a line break or a non-ASCII character. Copy it again.")
    return key


async def _run(endpoint: Endpoint) -> str:
    failed = f"The key_command of {endpoint.name}"
    try:
        # Its own session keeps a password prompt off Smith's screen.
        process = await asyncio.create_subprocess_shell(
            endpoint.key_command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL, start_new_session=True
        )
    except (OSError, ValueError) as error:
        raise ProviderError(f"{failed} could not be started: {error}.") from None
    try:
        async with asyncio.timeout(COMMAND_TIMEOUT):
            output, _ = await process.communicate()
    except (TimeoutError, asyncio.CancelledError) as error:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
        if isinstance(error, asyncio.CancelledError):
            raise
        raise ProviderError(f"{failed} did not end within {COMMAND_TIMEOUT:g} s. It cannot ask for input.") from None
    # Password managers print the secret first and notes after it.
    first_line = output.decode("utf-8-sig", "replace").strip().partition("\n")[0].strip()
    if process.returncode or not first_line:
        outcome = f"ended with status {process.returncode}" if process.returncode else "printed nothing"
        raise ProviderError(f"{failed} {outcome}. Run it in a shell to see why.")
    return first_line
