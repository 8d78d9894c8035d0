"""`@frozen` classes behave as frozen dataclasses do."""

from dataclasses import FrozenInstanceError, field, replace

import pytest

from smith_tui.model.frozen import frozen


@frozen
class Login:
    name: str
    key: str = field(default="", repr=False)


@frozen
class Other:
    name: str
    key: str = ""


def test_equal_fields_of_the_same_class_make_equal_values():
    assert len({Login("a", "1"), Login("a", "1"), Login("a", "2"), Other("a", "1")}) == 3
    assert replace(Login("a"), key="1") == Login("a", "1")


def test_a_secret_field_is_not_shown():
    assert repr(Login("a", "secret")) == "Login(name='a')"


def test_a_field_cannot_be_set():
    with pytest.raises(FrozenInstanceError):
        Login("a").name = "b"
