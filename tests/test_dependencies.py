"""pyproject.toml declares what is imported, and constraints.txt pins it."""

import ast
import importlib.metadata
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]


def by_name(*lists):
    return {canonicalize_name(each.name): each for lines in lists for each in map(Requirement, lines)}


def imported_packages():
    """By the name that installs each, a file that imports it."""
    installs = importlib.metadata.packages_distributions()
    found = {}
    for path in (ROOT / "smith_tui").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            modules = [each.name for each in node.names] if isinstance(node, ast.Import) else []
            modules += [node.module] if isinstance(node, ast.ImportFrom) and not node.level else []
            for top in {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"smith_tui"}:
                found[canonicalize_name(installs.get(top, [top])[0])] = str(path.relative_to(ROOT))
    return found


def test_every_imported_package_is_declared():
    declared = by_name(PROJECT["dependencies"], *(lines for extra, lines in EXTRAS.items() if extra != "dev"))
    imported = imported_packages()
    assert "textual" in imported
    assert {name: path for name, path in imported.items() if name not in declared} == {}


def test_every_declared_package_is_pinned_to_a_version_that_it_allows():
    lines = (ROOT / "constraints.txt").read_text().split()
    pins = {canonicalize_name(name): version for name, version in (line.split("==") for line in lines)}
    declared = by_name(PROJECT["dependencies"], *EXTRAS.values())
    del declared[PROJECT["name"]]
    assert [name for name, each in declared.items() if name not in pins or pins[name] not in each.specifier] == []


def test_textual_is_held_to_one_minor_version():
    major, minor, _ = importlib.metadata.version("textual").split(".")
    assert f"{major}.{int(minor) + 1}.0" not in by_name(PROJECT["dependencies"])["textual"].specifier
