"""A program that embeds Smith: python embedding.py QUESTION"""

import asyncio
import sys

from smith_tui.api import Event, embed


def show(event: Event) -> None:
    if event.type == "call_ended":
        print(f"{event.result.name}: {event.status}", file=sys.stderr)


async def main(question: str) -> None:
    async with embed(".", mode="read-only") as smith:
        print(await smith.run_agent(question, on_event=show))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
