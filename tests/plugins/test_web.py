"""Fetching and searching, against servers on loopback."""

import gzip
import json
import re
import threading

import pytest

from rig.assistant import no, played, yes
from rig.site import site
from rig.smith import call, tool_names, tool_results

HTML = {"content-type": "text/html"}


async def web(project, *replies, **options):
    return await played(project, *replies, plugins=["web"], **options)


def fetch(port, path="/", **more):
    return call("fetch", url=f"http://127.0.0.1:{port}{path}", **more)


async def test_a_page_comes_as_markdown_in_any_encoding(project):
    page = (
        "<meta charset=latin1><title>T</title><script>junk()</script><p>caf\xe9 <a href=/b>link</a><ul><li>x<li>y</ul>"
    )
    with site(lambda _: (200, HTML | {"content-encoding": "gzip"}, gzip.compress(page.encode("latin-1")))) as (port, _):
        bench = await web(project, fetch(port))
    assert bench.results == [f"# T\n\ncafé [link](http://127.0.0.1:{port}/b)\n\n- x\n- y"]


@pytest.mark.parametrize(
    ("text", "encoding", "label"),
    [
        ("“café” costs 5 €", "cp1252", "; charset=iso-8859-1"),
        ("Un café et une crème brûlée", "cp1252", ""),
        ("これは日本語で書かれたページです。", "shift_jis", ""),
        ("café ✓", "utf-8", ""),
        ("café ✓", "utf-8", "; charset=rot13"),
        ("café ✓", "utf-16", "; charset=utf-8"),
    ],
)
async def test_text_is_read_as_a_browser_would(project, text, encoding, label):
    with site(lambda _: (200, {"content-type": f"text/plain{label}"}, text.encode(encoding))) as (port, _):
        assert (await web(project, fetch(port))).results == [text]


async def test_each_new_host_asks_before_it_is_reached_redirects_included(project):
    def answer(request):
        places = {"/": "/same", "/same": f"http://localhost:{port}/other"}
        return (302, {"location": places[request.path]}, "") if request.path in places else (200, {}, "arrived")

    with site(answer) as (port, requests):
        bench = await web(project, fetch(port), mode="ask", answers=[yes, no])
        assert [proposal.subject.subject for proposal in bench.proposals] == ["127.0.0.1", "localhost"]
        assert [request.path for request in requests] == ["/", "/same"]
        assert "arrived" in (await web(project, fetch(port), mode="ask", answers=[yes, yes])).results[0]


async def test_a_rule_about_a_host_holds_in_every_dialect_and_spelling(smith, project):
    smith.configure('[permissions]\ndeny = ["fetch(127.0.0.1)"]\n')
    with site(lambda _: (200, {}, "x")) as (port, requests):
        calls = (
            call("WebFetch", url=f"http://{host}:{port}", prompt="p") for host in ("127.0.0.1", "127.1", "2130706433")
        )
        bench = await web(project, *calls, dialect="claude")
    assert all("denies it" in result for result in bench.results)
    assert not requests


@pytest.mark.parametrize(
    ("response", "problem"),
    [
        ((200, {}, b"x" * (11 << 20)), "over 10 MB"),
        ((200, {"content-encoding": "gzip"}, gzip.compress(bytes(50 << 20), 1)), "over 10 MB"),
        ((200, {"content-type": "application/zip"}, b"PK\0\0"), "Only pages, text and pictures"),
        ((404, {}, "nothing here"), "404 Not Found"),
        ((302, {"location": "/"}, ""), "more than 10 times"),
        ((302, {"location": "file:///notes"}, ""), "not followed"),
    ],
    ids=["large", "inflates", "binary", "missing", "circle", "file"],
)
async def test_what_cannot_be_read_is_refused_with_its_cause(project, response, problem):
    with site(lambda _: response) as (port, _):
        assert problem in (await web(project, fetch(port))).results[0]


async def test_a_silent_server_meets_the_time_limit(smith, project):
    smith.configure("[plugin.web]\ntimeout = 0.2\n")
    release = threading.Event()
    with site(lambda _: release.wait(60) and (200, {}, "")) as (port, _):
        bench = await web(project, fetch(port))
        release.set()
    assert "limit is 0.2 s" in bench.results[0]


async def test_a_long_page_comes_in_parts_from_one_download(project):
    def more(request):
        return fetch(port, offset=int(re.search(r"offset=(\d+)", tool_results(request)[0])[1]))

    text = "\n".join(f"line {n}" for n in range(8000))
    with site(lambda _: (200, {"content-type": "text/plain"}, text)) as (port, requests):
        first, second = (await web(project, fetch(port), more)).results
    assert first.rpartition("\n\n")[0] + "\n" + second == text
    assert len(requests) == 1


@pytest.mark.parametrize("engine", ["searxng", "brave"])
async def test_search_goes_to_the_configured_endpoint(smith, project, monkeypatch, engine):
    assert "web_search" not in tool_names((await web(project)).requests[0])
    monkeypatch.setenv("BRAVE_API_KEY", "k")
    text = "content" if engine == "searxng" else "description"
    results = {
        "results": [{"url": f"https://{host}/a", "title": "T", text: "<b>hit</b>"} for host in ("a.test", "b.test")]
    }
    with site(lambda _: (200, {}, json.dumps(results if engine == "searxng" else {"web": results}))) as (
        port,
        requests,
    ):
        smith.configure(f'[plugin.web]\nsearch = "{engine}"\nsearch_url = "http://127.0.0.1:{port}"\n')
        bench = await web(project, call("web_search", query="a b", blocked_domains=["b.test"]))
    assert bench.results == ["T\nhttps://a.test/a\nhit"]
    assert "q=a+b" in requests[0].path
    assert requests[0].headers["x-subscription-token"] == ("k" if engine == "brave" else None)
