"""The public Python surface, for plugins and for embedding. Everything else in `smith_tui` is internal."""

from smith_tui.agent.tool import Arguments, Tool, tool
from smith_tui.model.actions import Action, Answer, Command, ExternalCall, Progress
from smith_tui.model.changes import ChangeSet, FileChange, FileState
from smith_tui.model.errors import ToolError
from smith_tui.model.messages import Image
from smith_tui.workspace.editing.file import File
from smith_tui.workspace.limits import counted
from smith_tui.workspace.search.content import Query
from smith_tui.workspace.search.results import Line
from smith_tui.workspace.view import FileView

__all__ = [
    "Action",
    "Answer",
    "Arguments",
    "ChangeSet",
    "Command",
    "ExternalCall",
    "File",
    "FileChange",
    "FileState",
    "FileView",
    "Image",
    "Line",
    "Progress",
    "Query",
    "Tool",
    "ToolError",
    "counted",
    "tool",
]
