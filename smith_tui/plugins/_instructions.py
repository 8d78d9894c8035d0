"""Markdown files that go to the model unasked: skills, types of agent, Cursor's rules."""

from pathlib import Path

from smith_tui.api import SmithError, read_markdown


def read_instructions(path: Path, project: Path | None, *, described: bool = False) -> tuple[dict[str, str], str]:
    """Its fields and its text. `project` is None for the user's own files. Blocking. Raises `SmithError`."""
    try:
        places = path.resolve(), path.parent.resolve()
    except (OSError, RuntimeError) as error:  # Python 3.11 raises the last for a loop of links
        raise SmithError(f"{path} cannot be read: {error}.") from None
    # Or a project could have any file of the user's sent to the model, by way of a link.
    if project and not all(place.is_relative_to(project) for place in places):
        raise SmithError(f"{path} leads out of the project.")
    fields, text = read_markdown(path)
    if described and not fields.get("description"):
        raise SmithError(f'{path} has no "description" between "---" lines at its top.')
    return fields, text
