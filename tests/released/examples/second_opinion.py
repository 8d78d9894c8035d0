"""A command that runs a nested agent, and sends on what it found."""

from smith_tui.api import Smith


def setup(smith: Smith) -> None:
    async def critique(topic: str) -> None:
        smith.set_status("getting a second opinion")
        try:
            found = await smith.run_agent(f"Find the worst fault in {topic}.", read_only=True, label="critic")
        finally:
            smith.set_status("")
        smith.send(f"A critic says: {found}\nDo you agree?")

    smith.add_command("critique", "Have another agent look for faults", critique)
