import asyncio
import contextlib
import shutil
import socket
import ssl
import subprocess
from urllib.parse import urlsplit

import pytest

from providers.samples import chunk, preset
from rig.scripted_model import Reply
from smith_tui.model.errors import ProviderError
from smith_tui.providers import addresses, network
from smith_tui.providers.presets import kind_of, with_environment

# Only the proxy below knows this name: it sends every request to that port on loopback.
BEHIND_PROXY = "model.invalid"


@pytest.fixture(autouse=True)
def no_private_ca(monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("making a private CA needs the openssl command")
    folder = tmp_path_factory.mktemp("certificates")
    (folder / "config").write_text(
        "[req]\ndistinguished_name=name\n[name]\n"
        "[ca]\nbasicConstraints=critical,CA:true\nkeyUsage=keyCertSign\nsubjectKeyIdentifier=hash\n"
        f"[server]\nsubjectAltName=IP:127.0.0.1,DNS:{BEHIND_PROXY}\nauthorityKeyIdentifier=keyid\n"
    )
    for command in (
        "req -x509 -config config -extensions ca -newkey rsa:2048 -nodes -subj /CN=ca -keyout ca.key -out ca.pem",
        "req -config config -newkey rsa:2048 -nodes -subj /CN=server -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.pem -CAkey ca.key -set_serial 1 -sha256 -extfile config -extensions server"
        " -out server.pem",
    ):
        subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def tls(certificates):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates / "server.pem", certificates / "server.key")
    return context


class SmallProxy:
    """Speaks HTTP, CONNECT and SOCKS5."""

    def __init__(self):
        self.hosts = []
        self.refusal = b""

    async def serve(self, reader, writer):
        with contextlib.suppress(OSError, EOFError), contextlib.closing(writer):
            first = await reader.readexactly(1)
            if self.refusal:
                await reader.read(65536)
                writer.write(self.refusal)
                return
            host, port, forwarded = await (
                self.socks(reader, writer) if first == b"\5" else self.http(first, reader, writer)
            )
            self.hosts.append(host)
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
            far_writer.write(forwarded)
            await asyncio.gather(self.pipe(reader, far_writer), self.pipe(far_reader, writer))

    async def socks(self, reader, writer):
        await reader.readexactly((await reader.readexactly(1))[0])
        writer.write(b"\5\0")
        host = await reader.readexactly((await reader.readexactly(5))[-1])
        port = int.from_bytes(await reader.readexactly(2))
        writer.write(b"\5\0\0\1" + bytes(6))
        return host.decode(), port, b""

    async def http(self, first, reader, writer):
        head = first + await reader.readuntil(b"\r\n\r\n")
        method, target, _ = head.decode().split(" ", 2)
        if method == "CONNECT":
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            return target.partition(":")[0], int(target.partition(":")[2]), b""
        url = urlsplit(target)
        return url.hostname, url.port, head.replace(target.encode(), url.path.encode(), 1)

    async def pipe(self, reader, writer):
        with contextlib.closing(writer):
            while data := await reader.read(65536):
                writer.write(data)


@pytest.fixture
async def proxy():
    proxy = SmallProxy()
    with contextlib.closing(await asyncio.start_server(proxy.serve, "127.0.0.1", 0)) as server:
        proxy.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield proxy


async def test_private_ca_is_trusted_once_it_is_named(talk_to, tls, certificates, monkeypatch):
    with pytest.raises(ProviderError, match=r"^[^\n]*not trusted[^\n]*set SSL_CERT_FILE\.$"):
        await talk_to("openai", tls=tls).ask()
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates / "ca.pem"))
    assert (await talk_to("openai", Reply("secure"), tls=tls).ask()).text == "secure"


@pytest.mark.parametrize(
    ("variable", "name", "words"),
    [
        ("SSL_CERT_FILE", "missing.pem", "SSL_CERT_FILE names .*missing.pem, which cannot be read"),
        ("SSL_CERT_FILE", "config", "SSL_CERT_FILE names .*no certificate"),
        ("SSL_CERT_DIR", "missing", "SSL_CERT_DIR names .*not a folder"),
        ("SSL_CERT_DIR", ".", "Check that SSL_CERT_DIR holds its CA"),
    ],
)
async def test_wrong_ca_setting_is_named(talk_to, tls, certificates, monkeypatch, variable, name, words):
    monkeypatch.setenv(variable, str(certificates / name))
    with pytest.raises(ProviderError, match=words):
        await talk_to("openai", tls=tls).ask()


async def test_plain_http_reads_no_certificates(talk_to, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    assert (await talk_to("openai").ask()).text == "done"


async def test_https_to_a_plain_server_suggests_http(talk_to, proxy):
    proxy.refusal = b"HTTP/1.1 400 Bad Request\r\n\r\n"
    with pytest.raises(ProviderError, match="Try http:// in the base URL"):
        await talk_to("openai", url=f"https://{proxy.address}").ask()


@pytest.mark.parametrize("secure", [False, True])
@pytest.mark.parametrize("scheme", ["", "http://", "socks://", "socks5://", "socks5h://"])
async def test_request_goes_through_the_proxy(talk_to, proxy, tls, certificates, monkeypatch, scheme, secure):
    monkeypatch.setenv("ALL_PROXY", scheme + proxy.address)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates / "ca.pem"))
    url = f"{'https' if secure else 'http'}://{BEHIND_PROXY}:{{port}}"
    assert (await talk_to("anthropic", url=url, tls=tls if secure else None).ask()).text == "done"
    assert proxy.hosts == [BEHIND_PROXY]


async def test_loopback_is_never_proxied(talk_to, proxy, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://{proxy.address}")
    monkeypatch.setenv("ALL_PROXY", "nonsense://")
    assert (await talk_to("openai").ask()).text == "done"
    assert proxy.hosts == []


@pytest.mark.parametrize(
    ("setting", "refusal"),
    [
        ("socks4://user:secret-word@{address}", b""),
        ("http://user:secret-word@127.0.0.1:port", b""),
        ("http://user:secret-word@{unheard}", b""),
        ("http://user:secret-word@{address}", b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n"),
        ("socks5://user:secret-word@{address}", b"HTTP/1.1 400 Bad Request\r\n\r\n"),
    ],
)
async def test_proxy_at_fault_is_named_in_one_line(talk_to, proxy, monkeypatch, setting, refusal):
    proxy.refusal = refusal
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        closed = f"127.0.0.1:{unheard.getsockname()[1]}"
        monkeypatch.setenv("HTTPS_PROXY", setting.format(address=proxy.address, unheard=closed))
        with pytest.raises(ProviderError, match=r"^[^\n]*HTTPS_PROXY[^\n]*$") as raised:
            await talk_to("openai", url=f"https://{BEHIND_PROXY}:{{port}}").ask()
    assert "secret-word" not in str(raised.value)


@pytest.mark.parametrize(
    ("no_proxy", "host", "proxied"),
    [
        ("*", "a.invalid", False),
        ("b.invalid, .A.invalid", "x.a.invalid", False),
        ("a.invalid:8000", "a.invalid:8000", False),
        ("a.invalid", "xa.invalid", True),
        ("[::1],192.0.2.0/24", "192.0.2.7", False),
        ("192.0.2.0/24", "198.51.100.7", True),
    ],
)
def test_no_proxy_takes_names_and_ranges(monkeypatch, no_proxy, host, proxied):
    monkeypatch.setenv("HTTP_PROXY", "http://proxy.invalid")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (network.proxy_for(urlsplit(f"http://{host}/v1")) is not None) == proxied


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
async def test_base_url_works_with_or_without_the_version(talk_to, ending):
    talk = talk_to("openai-chat", url="127.0.0.1:{port}" + ending)
    await talk.ask()
    assert talk.sent.path == "/v1/chat/completions"


async def test_query_in_the_base_url_is_kept(talk_to):
    talk = talk_to("gemini", url="http://127.0.0.1:{port}?team=1")
    await talk.ask(model="models/gemini-4-neon")
    assert talk.sent.path == "/v1beta/models/gemini-4-neon:streamGenerateContent?team=1&alt=sse"


async def test_server_whose_routes_have_no_version_is_found_once(talk_to):
    answer = {"choices": [chunk("stop")["choices"][0] | {"message": {"content": "here"}}]}
    talk = talk_to("openai-chat", url="http://127.0.0.1:{port}/api", pages={"/api/chat/completions": answer})
    assert [(await talk.ask()).text for _ in range(2)] == ["here", "here"]
    assert talk.server.lookups == ["/api/v1/chat/completions", "/api/chat/completions", "/api/chat/completions"]


@pytest.mark.parametrize("url", ["", "ftp://a.invalid", "http://", "http://a.invalid:port", "http://[::1", "two words"])
def test_base_url_that_is_no_http_address_is_refused(url):
    with pytest.raises(ProviderError, match="base URL of openai"):
        addresses.roots(preset("openai", url))


def test_base_url_variable_moves_only_its_own_presets(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "moved")
    moved = [with_environment(preset(name, "home")).base_url for name in ("openai", "openai-chat", "groq", "anthropic")]
    assert moved == ["moved", "moved", "home", "home"]


def test_vendor_is_known_by_its_address_under_any_name():
    assert kind_of(preset("openai-chat", "https://api.mistral.ai")) == "mistral"
    assert kind_of(preset("openai-chat", "http://localhost", like="vllm")) == "vllm"
