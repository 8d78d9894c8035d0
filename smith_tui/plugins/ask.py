"""Multiple-choice questions to the user, who may always give an answer of their own."""

import json
from collections.abc import Callable, Sequence

from pydantic import ConfigDict, Field

from smith_tui.api import Answer, Arguments, ExternalCall, FileView, Progress, Smith, tool
from smith_tui.plugins._table import Table

_DESCRIPTION = (
    "Ask the user to choose, when the answer would change what you do and you cannot find it out. They can always "
    "type an answer of their own, so offer no option for that."
)
_UNANSWERED = "The user gave no answer, or nobody is there. Go on by your own judgement, and say what you assumed."


class _Shown(Arguments):
    """An extra, such as a preview or an id, cannot turn a question into another."""

    model_config = ConfigDict(extra="ignore")


class Option(_Shown):
    label: str = Field(min_length=1)
    description: str = ""


class Question(_Shown):
    question: str
    options: list[Option] = Field(min_length=1, max_length=20)
    multi_select: bool = Field(False, alias="multiSelect")


class HeadedQuestion(Question):
    header: str = Field("", description="Its topic, in a word or two")


class CodexQuestion(HeadedQuestion):
    id: str


class AskArguments(Arguments):
    questions: list[Question] = Field(min_length=1, max_length=4)


class ClaudeArguments(_Shown):
    questions: list[HeadedQuestion] = Field(min_length=1, max_length=4)


class CodexArguments(Arguments):
    questions: list[CodexQuestion] = Field(min_length=1, max_length=4)


def setup(smith: Smith) -> None:
    Table.read(smith.settings, "[plugin.ask]")

    def asking(questions: Sequence[Question], worded: Callable[[list[list[str]]], object]) -> ExternalCall:
        async def run(progress: Progress) -> Answer:
            answers: list[list[str]] = []
            for number, question in enumerate(questions, 1):
                labels = {" · ".join(filter(None, [o.label, o.description])): o.label for o in question.options}
                title = f"{number} of {len(questions)} · " * (len(questions) > 1) + question.question
                if not (chosen := await smith.choose(title, list(labels), many=question.multi_select, other=True)):
                    break
                answers.append([labels.get(each, each) for each in chosen])
            text = json.dumps({"answers": worded(answers)}, ensure_ascii=False)
            summary = "; ".join(", ".join(each) for each in answers) or "no answer"
            return Answer(text if len(answers) == len(questions) else f"{text}\n\n[{_UNANSWERED}]", summary)

        return ExternalCall("ask_user", run, ask=False)

    def by_text(questions: Sequence[Question]) -> ExternalCall:
        return asking(questions, lambda got: {q.question: ", ".join(a) for q, a in zip(questions, got, strict=False)})

    def subject(arguments: AskArguments) -> str:
        return arguments.questions[0].question

    @tool("ask_user", _DESCRIPTION, subject=subject)
    async def plain(arguments: AskArguments, files: FileView) -> ExternalCall:
        return by_text(arguments.questions)

    @tool("AskUserQuestion", _DESCRIPTION, subject=subject)
    async def claude(arguments: ClaudeArguments, files: FileView) -> ExternalCall:
        return by_text(arguments.questions)

    @tool("request_user_input", _DESCRIPTION, subject=subject)
    async def codex(arguments: CodexArguments, files: FileView) -> ExternalCall:
        questions = arguments.questions
        return asking(questions, lambda got: {q.id: {"answers": a} for q, a in zip(questions, got, strict=False)})

    smith.add_tool(plain)
    smith.add_tool(claude, dialect="claude", replaces=plain.name)
    smith.add_tool(codex, dialect="codex", replaces=plain.name)
