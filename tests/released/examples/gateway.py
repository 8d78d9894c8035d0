"""A provider that speaks a known wire format, at the address in `[plugin.gateway]`. Use `--provider gateway`."""

from smith_tui.api import Smith


def setup(smith: Smith) -> None:
    smith.add_provider(
        "gateway",
        wire="anthropic",
        base_url=smith.settings["url"],
        key_variables=["GATEWAY_KEY"],
        headers={"x-team": "search"},
        model="claude-sonnet-5-5",
    )
