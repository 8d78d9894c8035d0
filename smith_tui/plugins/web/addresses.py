"""Web addresses, with one spelling for each host, so that a rule about a host holds however it is written."""

import contextlib
import ipaddress
import re
import socket

import httpx

from smith_tui.api import ToolError

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(?!\d+(/|$))")
_NAME = re.compile(r"[a-z0-9_.:-]+")
_MAX_LENGTH = 8000


def address(text: str) -> httpx.URL:
    """Parsed by the library that will connect, so the host that the user approves is the one that is reached."""
    text = text.strip()
    if len(text) > _MAX_LENGTH:
        raise ToolError(f"The address is over {_MAX_LENGTH:,} characters long.")
    try:
        url = httpx.URL(text if _SCHEME.match(text) else f"https://{text.removeprefix('//')}")
        if url.scheme not in ("http", "https"):
            raise ToolError(f"Only http and https addresses can be fetched, not {url.scheme}.")
        if not _NAME.fullmatch(host_of(url)) or not 0 < (80 if url.port is None else url.port) < 2**16:
            raise ValueError("its host or port is wrong")
        return url.copy_with(host=host_of(url), fragment=None)
    except (httpx.InvalidURL, ValueError) as error:
        raise ToolError(f"{text!r} is not a valid address: {str(error).rstrip('.')}.") from None


def host_of(url: httpx.URL) -> str:
    """In lower case and ASCII, with no final dot, and a number in its usual form."""
    host = url.raw_host.decode("ascii").lower().rstrip(".")
    with contextlib.suppress(ValueError):
        six = ipaddress.IPv6Address(host)
        return str(six.ipv4_mapped or six)
    with contextlib.suppress(OSError, ValueError):
        return socket.inet_ntoa(socket.inet_aton(host))
    return host
