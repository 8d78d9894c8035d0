import pytest
from hypothesis import given
from hypothesis import strategies as st

from smith_tui.ui.composer.ranking import Ranking, matched

PATHS = [
    "src/",
    "README.md",
    "src/ui/",
    "src/mapper.py",
    "docs/readers.md",
    "app/settings.py",
    "src/ui/app.py",
    "src/ui/profile_index.py",
    "src/ui/fixtures_and.py",
    "src/ui/composer/file_index.py",
    "web/src/views/UserProfile.tsx",
]


def best(query, paths=PATHS):
    ranking = Ranking(query)
    ranking.add(paths)
    return ranking.best()


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("app", ["src/ui/app.py", "src/mapper.py", "app/settings.py"]),
        ("readme", ["README.md"]),
        ("src/", ["src/", "src/ui/", "src/mapper.py"]),
        ("fileind", ["src/ui/composer/file_index.py", "src/ui/profile_index.py"]),
        ("uprof", ["web/src/views/UserProfile.tsx"]),
        ("compfi", ["src/ui/composer/file_index.py"]),
    ],
)
def test_the_likeliest_path_comes_first(query, first):
    assert best(query)[: len(first)] == first


@given(st.text("ab/]^\\-.İ ", min_size=1, max_size=4), st.text("aAb/]^\\-.İ ", max_size=12))
def test_a_path_is_found_exactly_when_it_holds_the_letters_in_order(query, path):
    letters = iter(path.lower())
    holds = all(letter in letters for letter in query.lower())
    assert best(query, [path]) == [path] * holds
    if holds:
        assert "".join(path.lower()[offset] for offset in sorted(matched(query, path))) == query.lower()
