"""Search by meaning: with the real model, and through an endpoint."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest

from rig.assistant import played
from rig.counterparts import lacking
from rig.site import site
from rig.smith import call
from rig.trees import plant

MODEL = Path(__file__).parents[2] / ".venv/counterparts/all-MiniLM-L6-v2"
FILES = {
    "a.py": "def check_password(user, secret):\n    return hash(secret) == user.stored_hash\n",
    "b.py": "def draw_circle(canvas, radius):\n    canvas.arc(radius, 360)\n",
    "sub/c.py": "def invoice_total(lines):\n    return sum(line.price for line in lines)\n",
}


@pytest.fixture(autouse=True)
def extra():
    if not find_spec("onnxruntime"):
        lacking("The semantic extra is missing. Run: make counterparts")


def search(query, **more):
    return call("codebase_search", query=query, **more)


async def test_the_real_model_finds_code_that_shares_no_word_with_the_question(smith, project):
    if not MODEL.exists():
        lacking("The embedding model is missing. Run: make counterparts")
    smith.configure(f'plugins = ["semantic"]\n[plugin.semantic]\nmodel = "{MODEL}"\n')
    plant(project, FILES)
    questions = search("login authentication"), search("painting shapes"), search("login", target_directories=["sub"])
    bench = await played(project, *questions, mode="ask")
    assert [result.partition(":")[0] for result in bench.results] == ["a.py", "b.py", "sub/c.py"]
    assert sorted(smith.tree()) == sorted(FILES)


async def test_an_endpoint_gets_only_what_has_changed_and_never_a_denied_file(smith, project):
    def embed(request):
        texts = json.loads(request.body)["input"]
        return 200, {}, json.dumps({"data": [{"embedding": [1, 9 * ("circle" in text)]} for text in texts]})

    plant(project, FILES | {".env": "SECRET = 1\n"})
    with site(embed) as (port, requests):
        table = f'base_url = "http://127.0.0.1:{port}/v1"\nmodel = "m"'
        smith.configure(f'plugins = ["semantic"]\n[permissions]\ndeny = ["read(.env)"]\n[plugin.semantic]\n{table}\n')
        assert (await played(project, search("circle"))).results[0].startswith("b.py:1-2")
        assert not any(b"SECRET" in request.body for request in requests)
        requests.clear()
        plant(project, {"a.py": "def changed():\n    return 1\n"})
        (project / "b.py").unlink()
        assert "b.py" not in (await played(project, search("circle"))).results[0]
    sent = b"".join(request.body for request in requests)
    assert (b"changed" in sent, b"invoice" in sent) == (True, False)


def test_the_model_is_never_downloaded_unasked(smith):
    smith.write(FILES)
    with site(lambda _: (500, {}, "")) as (port, requests):
        smith.env["HF_ENDPOINT"] = f"http://127.0.0.1:{port}"
        assert "/index download" in smith.ok(search("login"), flags=["--plugin", "semantic"]).results[0]
    assert not requests


def test_without_the_extra_it_gives_the_command_that_installs_it(smith):
    smith.plugin("hide", "import sys\ndef setup(smith):\n    sys.modules['onnxruntime'] = None\n")
    assert "pip install 'smith-tui[semantic]'" in smith.ok(flags=["--plugin", "semantic"]).stderr
