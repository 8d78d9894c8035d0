"""Bytes to text and back, without losing a byte."""

import codecs
import re
from dataclasses import field
from pathlib import Path

from smith_tui.model.errors import ToolError
from smith_tui.model.frozen import frozen
from smith_tui.workspace.declared import declared_encoding

_BOMS = {  # UTF-32 comes first, because its little-endian mark begins with UTF-16's.
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_GUESSABLE = ["cp932", "euc_jp", "gb18030", "big5", "cp949", "cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp874"]
_SURROGATE = re.compile("[\ud800-\udfff]")


@frozen
class Decoded:
    """A file's text. `encode(text)` always gives back the bytes that it came from."""

    text: str = field(repr=False)
    """With its own line ends and without the BOM. An invalid byte is a lone surrogate, as in `surrogateescape`."""
    encoding: str = "utf-8"
    bom: bytes = b""
    guessed: bool = False

    @property
    def caveat(self) -> str:
        """A sentence for whoever reads or changes the text, if the encoding is a guess."""
        if not self.guessed:
            return ""
        if self.encoding == "utf-8":
            return "Read as UTF-8 (a guess). Invalid bytes show as \ufffd, and edits keep them."
        return f"Not UTF-8: read as {self.encoding} (a guess)."

    def encode(self, text: str) -> bytes:
        """Other text as bytes of the same file. A character that the encoding cannot hold is a `ToolError`."""
        try:
            data = text.encode(self.encoding, _errors(self.encoding))
        except UnicodeEncodeError as error:
            raise self._cannot_hold(text[error.start]) from None
        if not self.encoding.startswith("utf"):
            # Some codecs quietly substitute: Shift-JIS writes a backslash for the yen sign.
            for character in sorted(set(_SURROGATE.sub("", text)) - set(self.text)):
                if character.encode(self.encoding, "replace").decode(self.encoding, "replace") != character:
                    raise self._cannot_hold(character)
        return self.bom + data

    def _cannot_hold(self, character: str) -> ToolError:
        encoding = f"{self.encoding} (a guess)" if self.guessed else self.encoding
        return ToolError(
            f"The file's encoding, {encoding}, cannot hold {character!r} (U+{ord(character):04X}). "
            "Use an escape or another character, or convert the file first."
        )


def decode(data: bytes, path: Path | None = None) -> Decoded:
    """Try a BOM, UTF-8, a declared encoding, then a guess. With a `path`, .editorconfig counts. Never fails."""
    if marked := _by_bom(data):
        return marked
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = None
    if text is not None and not text.isascii():
        return Decoded(text)
    # ASCII reads the same either way, but what is added to it must follow the declaration.
    if (declared := declared_encoding(data, path)) and (exact := _lossless(data, declared)) is not None:
        return Decoded(exact, declared)
    if text is not None:
        return Decoded(text)
    guess = _guess(data)
    if (exact := _lossless(data, guess)) is not None:
        return Decoded(exact, guess, guessed=True)
    return Decoded(data.decode("latin-1"), "latin-1", guessed=True)


def is_binary(data: bytes) -> bool:
    """Whether there is a NUL character near the start, which is git's test too."""
    head = data[:8000]
    if b"\0" not in head:
        return False
    return not any(head.startswith(bom) and "\0" not in head.decode(name, "replace") for bom, name in _BOMS.items())


def with_lf(text: str) -> str:
    """With LF for every line end, be it LF, CRLF or CR."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """With U+FFFD for each invalid byte, so that it can be sent and saved. The length stays."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _errors(encoding: str) -> str:
    return "surrogatepass" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"


def _by_bom(data: bytes) -> Decoded | None:
    for bom, encoding in _BOMS.items():
        if data.startswith(bom):
            try:
                return Decoded(data[len(bom) :].decode(encoding, _errors(encoding)), encoding, bom)
            except UnicodeDecodeError:
                continue
    return None


def _lossless(data: bytes, encoding: str) -> str | None:
    try:
        text = data.decode(encoding, "surrogateescape")
        if text.encode(encoding, "surrogateescape") != data:
            text = "".join(_respelled(line, encoding) for line in data.splitlines(keepends=True))
        return text if text.encode(encoding, "surrogateescape") == data else None
    except UnicodeError:
        return None


def _respelled(line: bytes, encoding: str) -> str:
    """Where a codec has two spellings of a character and writes only one, keep the other as raw bytes."""
    text = line.decode(encoding, "surrogateescape")
    if text.encode(encoding, "surrogateescape") == line:
        return text
    pieces, start = [], 0
    for character in text:
        spelling = character.encode(encoding, "surrogateescape")
        original = line[start : start + len(spelling)]
        pieces.append(character if original == spelling else original.decode("ascii", "surrogateescape"))
        start += len(spelling)
    return "".join(pieces)


def _guess(data: bytes) -> str:
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())[:32_000]
    as_utf8 = sample.decode("utf-8", "surrogateescape")
    invalid = len(_SURROGATE.findall(as_utf8))
    valid = len(re.findall(r"[^\0-\x7f]", as_utf8)) - invalid
    if 2 * valid >= invalid:
        return "utf-8"
    # Accented letters stand alone among ASCII, other scripts come in runs. Without runs a detector guesses wildly.
    # Most Shift-JIS characters begin with a byte that Latin text uses only for punctuation.
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", sample)))
    if re.search(rb"(?:[\x81-\x9f][\x40-\xfc]){3}", sample) or (in_runs >= 8 and 3 * in_runs >= invalid):
        from charset_normalizer import from_bytes

        sample = sample.rpartition(b"\n")[0] if len(sample) == 32_000 and b"\n" in sample else sample
        if best := from_bytes(sample, cp_isolation=_GUESSABLE, preemptive_behaviour=False).best():
            return best.encoding
    return "cp1252" if re.search(rb"[\x80-\x9f]", sample) else "latin-1"
