"""One GET request, within limits on size and time. It follows no redirect."""

import asyncio
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

import httpx
import socksio

from smith_tui.api import ToolError, http_client
from smith_tui.plugins.web.addresses import host_of

MAX_BYTES = 10 * 2**20
"""Both as sent and once decompressed."""
_TOO_LARGE = f"The page is over {MAX_BYTES >> 20} MB, so it was not fetched."
_GZIP = b"\x1f\x8b"


@dataclass(frozen=True)
class Download:
    status: int
    media_type: str
    charset: str
    body: bytes = b""
    location: str = ""
    """Where it redirects to."""

    @property
    def status_line(self) -> str:
        return f"{self.status} {httpx.codes.get_reason_phrase(self.status)}".strip()


async def download(url: httpx.URL, headers: Mapping[str, str], timeout: float) -> Download:
    client = await asyncio.to_thread(http_client, str(url))
    try:
        async with (
            asyncio.timeout(timeout),
            client,
            client.stream("GET", url, headers={**headers, "accept-encoding": "gzip, deflate"}) as response,
        ):
            kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
            if response.next_request:
                return Download(response.status_code, kind, "", location=str(response.next_request.url))
            return Download(response.status_code, kind, response.charset_encoding or "", await _body(response))
    except (TimeoutError, httpx.TimeoutException):
        raise ToolError(f"{host_of(url)} gave no whole answer in time (the limit is {timeout:g} s).") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, socksio.SOCKSError) as error:
        why = str(error).rstrip(".") or type(error).__name__
        raise ToolError(f"The request to {url.netloc.decode()} failed: {why}.") from None


async def _body(response: httpx.Response) -> bytes:
    if int(response.headers.get("content-length", 0)) > MAX_BYTES:
        raise ToolError(_TOO_LARGE)
    sent = bytearray()
    async for chunk in response.aiter_raw():  # httpx would decompress with no limit
        sent += chunk
        if len(sent) > MAX_BYTES:
            raise ToolError(_TOO_LARGE)
    body = bytes(sent)
    codings = [each.lower() for each in response.headers.get_list("content-encoding", split_commas=True)]
    for coding in reversed(codings[-3:] if body else ()):
        if coding in ("gzip", "x-gzip", "deflate"):
            body = await asyncio.to_thread(_inflate, body)
        elif coding in ("br", "zstd", "compress"):
            raise ToolError(f"The page is compressed with {coding}, which was not asked for and cannot be read.")
    return body


def _inflate(data: bytes) -> bytes:
    """Servers mean either a zlib stream or a bare one by "deflate", and a gzip file may have several members."""
    has_header = data.startswith(_GZIP) or (data[0] & 15 == 8 and int.from_bytes(data[:2]) % 31 == 0)
    whole = bytearray()
    for _ in range(1000):
        stream = zlib.decompressobj(zlib.MAX_WBITS | 32 if has_header else -zlib.MAX_WBITS)
        try:
            whole += stream.decompress(data, MAX_BYTES + 1 - len(whole))
        except zlib.error:
            break
        if len(whole) > MAX_BYTES:
            raise ToolError(_TOO_LARGE)
        if not stream.eof:
            break
        if not (data := stream.unused_data).startswith(_GZIP):
            return bytes(whole)
    raise ToolError("The page's compressed data is damaged or cut short.")
