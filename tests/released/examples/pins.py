"""A slash command, a key, a panel, and entries that live in the conversation."""

from smith_tui.api import Event, Smith


def setup(smith: Smith) -> None:
    def show() -> None:
        smith.set_panel("Pinned", smith.recall())

    async def pin(text: str = "") -> None:
        if note := text or await smith.ask("What should be pinned?"):
            smith.remember(note)
            smith.tell(f"The user pinned this note: {note}")
            show()

    def hear(event: Event) -> None:
        if event.type in ("switched", "rewound"):
            show()

    smith.add_command("pin", "Keep a note in view", pin)
    smith.add_key("f2", "Pin a note", pin)
    smith.on_event(hear)
    smith.on_start(show)
