"""The text of some pages of a PDF."""

import io
import logging
import re

from smith_tui.api import Answer, File, ToolError, counted, with_notices

MAX_PAGES = 20
_ROOM = 50_000


def read_pdf(file: File, pages: str) -> Answer:
    """Blocking."""
    try:
        import pypdf
    except ImportError:
        raise ToolError("Reading a PDF needs pypdf. The user can add it with: pip install 'smith-tui[pdf]'") from None
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings would be printed over the screen
    assert file.state
    texts: list[str] = []
    try:
        document = pypdf.PdfReader(io.BytesIO(file.state.data))
        total = len(document.pages)
        wanted = _chosen(pages, total)
        for number in wanted:
            text = document.pages[number - 1].extract_text().strip() or "(no text: it may be a scan)"
            if texts and sum(map(len, texts)) + len(text) > _ROOM:
                break
            texts.append(f"--- Page {number} of {total} ---\n{text[:_ROOM]}{'…' * (len(text) > _ROOM)}")
    except ToolError:
        raise
    except Exception as error:  # damaged files bring out errors of every kind
        raise ToolError(f"Cannot read {file.name} as a PDF: {error or type(error).__name__}.") from None
    rest = wanted[len(texts) :]
    notices = [f'There was no room for more. Use pages="{rest[0]}-{rest[-1]}" to continue.'] if rest else []
    return Answer(with_notices("\n\n".join(texts) or "(no pages)", notices), counted(len(texts), "page"))


def _chosen(pages: str, total: int) -> range:
    if not pages:
        if total > MAX_PAGES:
            raise ToolError(f'The PDF has {total} pages. Choose up to {MAX_PAGES}, as in pages="1-{MAX_PAGES}".')
        return range(1, total + 1)
    if not (found := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", pages.replace(" ", ""))):
        raise ToolError('Give pages as one number or one range, such as "3" or "1-5".')
    chosen = range(int(found[1]), min(int(found[2] or found[1]), total) + 1)
    if not chosen or not chosen.start:
        raise ToolError(f'The PDF has {counted(total, "page")}, counted from 1, so "{pages}" names none.')
    if len(chosen) > MAX_PAGES:
        raise ToolError(f"One call reads at most {MAX_PAGES} pages.")
    return chosen
