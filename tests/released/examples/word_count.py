"""A tool that only reads."""

from smith_tui.api import Answer, Arguments, FileView, Smith, counted, tool


class CountArguments(Arguments):
    path: str


@tool("word_count", "Count the words of a text file.")
async def word_count(arguments: CountArguments, files: FileView) -> Answer:
    file = await files.open(arguments.path)
    words = counted(len(file.text.split()), "word")
    return Answer(words, summary=words)


def setup(smith: Smith) -> None:
    smith.add_tool(word_count)
