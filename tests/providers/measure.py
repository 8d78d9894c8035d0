"""Print the CPU time of reading a stream and of writing a long history, for each wire format."""

import asyncio
import json
import sys
import time
from pathlib import Path

sys.path[:1] = [str(Path(__file__).resolve().parents[1])]

from providers.samples import READ, WIRES, preset
from rig.scripted_model import Reply, ScriptedModel
from smith_tui.model.messages import AssistantMessage, Origin, Text, ToolCall, ToolResult, UserMessage
from smith_tui.model.requests import Request
from smith_tui.providers.client import Client

DELTAS = 5000


def long_history(wire):
    """200 turns, each with a call: about 400 KB."""
    origin = Origin(wire, wire, "m")
    for turn in range(200):
        call = ToolCall(f"call_{turn}", "read", json.dumps({"path": f"src/file_{turn}.py"}))
        yield UserMessage("Read the next file.")
        yield AssistantMessage((call,), origin)
        yield ToolResult(call.id, call.name, "    total += price * count  # naïve\n" * 40)
        yield AssistantMessage((Text("It adds up the prices. " * 5),), origin)


async def cost(client, messages):
    """CPU seconds of this thread, which leaves out the server's."""
    start = time.thread_time()
    async for _ in client.stream(Request("m", "Be brief.", (*messages, UserMessage("Go on.")), (READ,))):
        pass
    return time.thread_time() - start


async def measure(wire):
    paced = Reply("8 bytes " * DELTAS, chunk=8, delay=10 / DELTAS)
    with ScriptedModel([Reply("warm"), paced]) as server:
        client = Client(preset(wire, server.url, key_variables=()))
        await cost(client, ())
        streaming = await cost(client, ())
        messages = tuple(long_history(wire))
        short, long = [min([await cost(client, history) for _ in range(20)]) for history in ((), messages)]
        await client.close()
    size = len(server.requests[-1].raw) // 1000
    print(
        f"{wire:12} {DELTAS} deltas: {streaming:.2f} s   request: {short * 1e3:.1f} ms   {size} KB: {long * 1e3:.1f} ms"
    )


if __name__ == "__main__":
    for name in WIRES:
        asyncio.run(measure(name))
