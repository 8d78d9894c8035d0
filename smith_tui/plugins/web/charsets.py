"""A page's bytes as text, in the order that browsers use: a BOM, the header, the page's own word, then a guess."""

import codecs
import contextlib
import re

_BOMS = ((codecs.BOM_UTF8, "utf-8-sig"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))
_DECLARED = re.compile(rb"""<(?:meta\b[^<>]*?charset|\?xml\b[^<>]*?encoding)\s*=\s*["']?\s*([\w:.-]+)""", re.IGNORECASE)
_COMMENT = re.compile(rb"<!--.*?-->", re.DOTALL)
_LABELS = {"windows-31j": "cp932", "x-sjis": "cp932", "windows-874": "cp874", "windows-949": "cp949", "x-gbk": "gbk"}
# On the web, each of these names stands for a larger set.
_WIDER = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "big5hkscs",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "utf-16": "utf-16-le",
}
_ON_THE_WEB = re.compile(r"utf-8|utf-16-..|cp\d+|iso8859-\d+|koi8-.|mac-\w+|gb18030|big5hkscs|euc_jp|iso2022_jp")
_ENOUGH_TO_GUESS = 100


def decode(body: bytes, label: str, is_markup: bool) -> str:
    """Blocking."""
    codec = next((codec for mark, codec in _BOMS if body.startswith(mark)), "") or _codec(label)
    if not codec and is_markup and (declared := _DECLARED.search(_COMMENT.sub(b"", body[:4096]))):
        codec = _codec(declared[1].decode())
        codec = "utf-8" if codec.startswith("utf-16") else codec  # or the declaration could not have been read
    return body.decode(codec or _guess(body), "replace")


def _codec(label: str) -> str:
    with contextlib.suppress(LookupError, ValueError):
        name = codecs.lookup(_LABELS.get(label.lower(), label)).name
        if _ON_THE_WEB.fullmatch(name := _WIDER.get(name, name)):
            return name
    return ""


def _guess(body: bytes) -> str:
    text = body.decode(errors="replace")
    faults = text.count("\ufffd")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if faults * 10 <= beyond_ascii:
        return "utf-8"
    if faults < _ENOUGH_TO_GUESS or not re.search(rb"[\x80-\xff]{5}", body):  # a few accents among plain letters
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(body[:200_000]).best()
    return (best and _codec(best.encoding)) or "cp1252"
