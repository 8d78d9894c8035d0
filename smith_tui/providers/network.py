"""The way to a server: proxies, certificates, and what to say when it cannot be reached."""

import ipaddress
import os
import ssl
import urllib.request
from collections.abc import Iterator
from dataclasses import field
from urllib.parse import SplitResult, urlsplit

import httpx
import socksio

from smith_tui import __version__
from smith_tui.model.errors import ProviderError
from smith_tui.model.frozen import frozen
from smith_tui.providers.addresses import is_loopback, shown
from smith_tui.providers.failures import Cause, Failure

NETWORK_ERRORS = (httpx.RequestError, OSError, socksio.SOCKSError)
"""httpx lets some TLS and SOCKS errors through as they are."""

_CONNECT_TIMEOUT = 15.0
_KEEP_ALIVE = 90.0  # long enough to outlast most reviews, which saves a TLS handshake


@frozen
class Proxy:
    url: str = field(repr=False)
    setting: str


def proxy_for(url: SplitResult) -> Proxy | None:
    """Loopback is never proxied: to a proxy elsewhere, "localhost" is another machine."""
    host = url.hostname or ""
    proxies = urllib.request.getproxies()
    scheme = url.scheme if proxies.get(url.scheme) else "all"
    if is_loopback(host) or not proxies.get(scheme) or _is_exempt(host, url.port, proxies.get("no", "")):
        return None
    address = proxies[scheme].strip()
    address = address.replace("socks://", "socks5h://", 1) if "://" in address else f"http://{address}"
    names = (f"{scheme}_proxy", f"{scheme.upper()}_PROXY")
    return Proxy(address, next((name for name in names if os.environ.get(name)), "the system's network settings"))


def open_pool(url: SplitResult, proxy: Proxy | None) -> httpx.AsyncClient:
    """Blocking: it reads certificates, though only where TLS is used."""
    secure_proxy = proxy is not None and proxy.url.startswith("https:")
    trust = _certificates() if url.scheme == "https" or secure_proxy else None
    transport = httpx.AsyncHTTPTransport(
        verify=trust or False,
        proxy=_parsed(proxy, trust if secure_proxy else None) if proxy else None,
        limits=httpx.Limits(keepalive_expiry=_KEEP_ALIVE),
    )
    return httpx.AsyncClient(
        transport=transport,
        trust_env=False,
        timeout=httpx.Timeout(None, connect=_CONNECT_TIMEOUT),
        headers={"user-agent": f"smith/{__version__}"},
    )


def http_client(url: str) -> httpx.AsyncClient:
    """A client for this address, with the user's proxy and certificates and no time limit. Blocking."""
    parts = urlsplit(url)
    return open_pool(parts, proxy_for(parts))


def unreachable(error: Exception, url: SplitResult, proxy: Proxy | None) -> Failure:
    """The failure behind an error that came before any answer."""
    chain = list(_chain(error))
    what = f"could not be reached at {shown(url)}"
    for link in chain:
        if isinstance(link, ssl.SSLCertVerificationError):
            setting = next((name for name in ("SSL_CERT_FILE", "SSL_CERT_DIR") if os.environ.get(name)), "")
            advice = f"Check that {setting} holds its CA." if setting else "For a private CA, set SSL_CERT_FILE."
            return Failure(
                f"at {shown(url)} has a certificate that is not trusted", "other", link.verify_message, advice
            )
        if isinstance(link, ssl.SSLError) and getattr(link, "reason", "") in (
            "WRONG_VERSION_NUMBER",
            "RECORD_LAYER_FAILURE",
        ):
            setting = proxy.setting if proxy and proxy.url.startswith("https:") else "the base URL"
            return Failure(what, "other", "the server does not speak TLS", f"Try http:// in {setting}.")
    refused = any(isinstance(link, ConnectionRefusedError) for link in chain)
    detail = "connection refused" if refused else str(error) or type(error).__name__
    if proxy:
        lasting = refused or isinstance(error, httpx.ProxyError | socksio.SOCKSError)
        return Failure(what, "not running" if lasting else "transient", detail, f"Check the proxy in {proxy.setting}.")
    if refused:
        return Failure(what, "not running", detail)
    cause: Cause = "stalled" if isinstance(error, httpx.ConnectTimeout) else "transient"
    return Failure(what, cause, detail, "Check the network and the base URL.")


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        if isinstance(error, BaseExceptionGroup):
            yield from error.exceptions
        error = error.__cause__ or error.__context__


def _is_exempt(host: str, port: int | None, no_proxy: str) -> bool:
    for entry in no_proxy.lower().replace(",", " ").split():
        name = entry.lstrip("*.")
        if entry == "*" or name in (host, f"{host}:{port}") or host.endswith(f".{name}"):
            return True
        try:
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False):
                return True
        except ValueError:
            continue
    return False


def _parsed(proxy: Proxy, trust: ssl.SSLContext | None) -> httpx.Proxy:
    try:
        parsed = httpx.Proxy(proxy.url, ssl_context=trust)
        if parsed.url.host and (parsed.url.port or 0) < 2**16:
            return parsed
    except (ValueError, httpx.InvalidURL):
        pass
    raise ProviderError(
        f"The proxy in {proxy.setting} cannot be used. It must be an http://, https:// or socks5:// URL."
    )


def _certificates() -> ssl.SSLContext:
    file, folder = os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")
    if folder and not file and not any(map(os.path.isdir, folder.split(os.pathsep))):
        raise ProviderError(f"SSL_CERT_DIR names {folder}, which is not a folder. Correct it or unset it.")
    try:
        context = httpx.create_ssl_context()
    except OSError as error:
        why = (
            "holds no certificate in PEM form"
            if isinstance(error, ssl.SSLError)
            else f"cannot be read ({error.strerror})"
        )
        raise ProviderError(f"SSL_CERT_FILE names {file}, which {why}. Correct it or unset it.") from None
    if not file and not folder:
        context.load_default_certs()  # a company's CA is usually in the system's store, and never in httpx's
    return context
