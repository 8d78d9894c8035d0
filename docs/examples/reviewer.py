"""A program that embeds Smith and reviews for the user: python reviewer.py TASK

Changes to Markdown files land. Everything else is sent back with a reason.
"""

import asyncio
import sys

from smith_tui.api import ChangeSet, Decision, Frontend, Proposal, embed


class DocsOnly(Frontend):
    async def review(self, proposal: Proposal) -> Decision:
        changes = proposal.subject
        if isinstance(changes, ChangeSet) and all(path.suffix == ".md" for path in changes.paths):
            return Decision(changes)
        return Decision(None, reason="Only Markdown files may change.")


async def main(task: str) -> None:
    async with embed(".", frontend=DocsOnly(), mode="ask") as smith:
        print(await smith.run_agent(task))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
