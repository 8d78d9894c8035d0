"""Reading Chat Completions, in every server's variant at once."""

from smith_tui.model.messages import Json, Stop
from smith_tui.providers.failures import Failure, reported
from smith_tui.providers.fields import count, json_text, parse, record, records, text
from smith_tui.providers.partial_reply import Part, PartialReply
from smith_tui.providers.wires.formats import usage_within

_STOPS: dict[str, Stop] = {"length": "length", "model_length": "length", "content_filter": "refusal"}
_FAILED = ("error", "network_error", "abort", "insufficient_system_resource")


class ChatReader:
    def __init__(self, partial: PartialReply) -> None:
        self._partial = partial
        self._content = _ThinkTags(partial)
        self._calls: list[Part] = []
        self._by_index: dict[int, Part] = {}
        self._details: list[Json] = []
        self._refused = False

    def event(self, data: Json) -> None:
        if data.get("object") == "error":
            raise reported(data)
        if usage := record(data, "usage") or record(record(data, "x_groq"), "usage"):
            self._count(usage)
        for choice in records(data, "choices")[:1]:
            if choice.get("error"):
                raise reported(choice)
            self._extend(record(choice, "delta"))
            if reason := text(choice, "finish_reason"):
                self._end(reason)

    def whole(self, data: Json) -> None:
        self.event(
            {**data, "choices": [{**choice, "delta": choice.get("message")} for choice in records(data, "choices")]}
        )

    def _extend(self, delta: Json) -> None:
        for field in ("reasoning_content", "reasoning"):
            if thought := text(delta, field):
                self._think(thought, field)
                break
        for detail in records(delta, "reasoning_details"):
            self._keep(detail)
        if content := text(delta, "content"):
            self._content.add(content)
        for chunk in records(delta, "content"):
            for piece in records(chunk, "thinking"):
                self._think(text(piece, "text"), "content")
            self._content.add(text(chunk, "text"))
        if refusal := text(delta, "refusal"):
            self._refused = True
            self._content.add(refusal)
        for piece in records(delta, "tool_calls"):
            self._extend_call(piece)

    def _think(self, thought: str, field: str) -> None:
        part = self._partial.part("thinking")
        part.replay = part.replay or {"field": field}
        self._partial.add(part, thought)

    def _keep(self, detail: Json) -> None:
        """OpenRouter wants its details back with the pieces of each text or summary joined."""
        self._partial.part("thinking").replay = {"details": self._details}
        field = text(detail, "type").removeprefix("reasoning.")
        last = self._details[-1] if self._details else {}
        if field in ("text", "summary") and all(last.get(name) == detail.get(name) for name in ("type", "index")):
            joined = text(last, field) + text(detail, field)
            last |= {name: value for name, value in detail.items() if value} | {field: joined}
        else:
            self._details.append(detail)

    def _extend_call(self, piece: Json) -> None:
        function = record(piece, "function")
        call_id, name = text(piece, "id"), text(function, "name")
        call = self._find_call(piece, call_id, name)
        if call is None:
            call = self._partial.part("call", len(self._calls))
            self._calls.append(call)
        if isinstance(piece.get("index"), int):
            self._by_index[piece["index"]] = call
        self._partial.name_call(call, call_id, name)
        self._partial.add(call, json_text(function, "arguments"))
        if extra := record(piece, "extra_content"):
            call.replay = {"extra_content": extra}

    def _find_call(self, piece: Json, call_id: str, name: str) -> Part | None:
        """The call that a piece continues, or None where it begins one."""
        if isinstance(piece.get("index"), int):
            call = self._by_index.get(piece["index"])
        else:
            latest = self._calls[-1] if self._calls else None
            call = next((call for call in self._calls if call_id and call.id == call_id), latest)
        if call is None or not (name and call.name):
            return call
        # Some servers send whole calls that all have index 0, or neither an index nor an id.
        if call_id and call.id:
            return call if call_id == call.id else None
        starts_again = json_text(record(piece, "function"), "arguments").startswith("{")
        return None if starts_again and parse("".join(call.pieces)) is not None else call

    def _count(self, usage: Json) -> None:
        cached = record(usage, "prompt_tokens_details")
        cost = usage.get("cost")
        self._partial.usage = usage_within(
            count(usage, "prompt_tokens"),
            count(cached, "cached_tokens") or count(usage, "prompt_cache_hit_tokens"),
            count(cached, "cache_write_tokens"),
            count(usage, "completion_tokens"),
            float(cost) if isinstance(cost, int | float) and 0 <= cost < 2**53 else None,
        )

    def _end(self, reason: str) -> None:
        if reason in _FAILED:
            raise Failure("broke off its reply", detail=reason)
        self._content.flush()
        if self._partial.stop in (None, "end"):
            self._partial.stop = "refusal" if self._refused else _STOPS.get(reason, "end")


class _ThinkTags:
    """Content, less a `<think>` section at its start, which a server without a reasoning parser leaves there."""

    def __init__(self, partial: PartialReply) -> None:
        self._partial = partial
        self._awaited = "<think>"
        self._held = ""

    def add(self, content: str) -> None:
        held, self._held = self._held + content, ""
        if self._awaited == "<think>":
            start = held.lstrip()
            if start.startswith("<think>"):
                held, self._awaited = start.removeprefix("<think>"), "</think>"
            elif "<think>".startswith(start):
                self._held = held
                return
            else:
                self._awaited = ""
        if self._awaited:
            thought, tag, held = held.partition("</think>")
            if tag:
                held, self._awaited = held.lstrip(), ""
            elif (at := thought.rfind("<")) >= 0 and "</think>".startswith(thought[at:]):
                thought, self._held = thought[:at], thought[at:]
            self._partial.add(self._partial.part("thinking"), thought)
        if held:
            self._partial.add(self._partial.part("text"), held)

    def flush(self) -> None:
        if self._held:
            self._partial.add(self._partial.part("thinking" if self._awaited == "</think>" else "text"), self._held)
            self._held = ""
