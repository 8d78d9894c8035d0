"""Make a tree of files, and read all of one back."""

import os
import stat

from smith_tui.model.changes import FileState


def plant(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(0o644)


def tree(folder, skip=(".git",)):
    """Every file and link, by relative path."""
    found = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in skip]
        for path in (os.path.join(parent, name) for name in folders + files):
            name = os.path.relpath(path, folder)
            if os.path.islink(path):
                found[name] = FileState(os.readlink(os.fsencode(path)), is_link=True)
            elif os.path.isfile(path):
                with open(path, "rb") as file:
                    found[name] = FileState(file.read(), stat.S_IMODE(os.stat(path).st_mode))
    return found


def folders(folder):
    """The mode of every folder, by relative path."""
    found = {}
    for parent, names, _ in os.walk(folder):
        names[:] = [name for name in names if name != ".git" and not os.path.islink(os.path.join(parent, name))]
        for path in (os.path.join(parent, name) for name in names):
            found[os.path.relpath(path, folder)] = stat.S_IMODE(os.stat(path).st_mode)
    return found
