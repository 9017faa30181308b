"""Bytes to text, with the encoding decided for each file."""

import codecs
import re
from collections.abc import Iterator

from groundwell.errors import UnreadableDocumentError

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SAMPLE = 65_536
_CONTROL = re.compile("[\x00-\x06\x0e-\x19\x1c\x1d\ufffd]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE = re.compile(r"(?=.)([^\r\n]*)(?:\r\n?|\n|\Z)", re.DOTALL)


def decode_text(data: bytes, declared: str | None = None) -> str:
    """Decode a text file. The byte-order mark goes; line ends stay as they are.

    `declared` is the encoding that the file's container names. It is believed only when the
    bytes are not UTF-8, since such labels are often wrong.
    """
    text = _decode_wide(data)
    if text is None:
        data = data.removeprefix(codecs.BOM_UTF8)
        _refuse_binary(data[:_SAMPLE].decode("latin-1"))
        text = _decode_narrow(data, declared)
    else:
        _refuse_binary(text[:_SAMPLE])
    return clean_text(text)


def clean_text(text: str) -> str:
    """Replace what PostgreSQL cannot store, NUL and lone surrogates, keeping every offset."""
    text = text.replace("\0", " ")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def lines_of(text: str, start: int = 0) -> Iterator[tuple[int, str]]:
    """Each line's offset and its text without the line end, which is LF, CRLF or CR."""
    return ((match.start(), match[1]) for match in _LINE.finditer(text, start))


def _decode_wide(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data[len(mark) :].decode(encoding, "replace")
    sample = data[:_SAMPLE]
    if 0 not in sample:
        return None
    # With no mark, the right byte order is the one that reveals spaces, line ends and digits.
    readings = {
        encoding: sample.decode(encoding, "replace").rstrip("\0")
        for _, encoding in _MARKS
        if len(data) % len(" ".encode(encoding)) == 0
    }
    ascii_counts = {
        encoding: len(text.encode("ascii", "ignore"))
        for encoding, text in readings.items()
        if not _CONTROL.search(text[:-1])
    }
    best = max(ascii_counts, key=ascii_counts.__getitem__, default=None)
    if best is None or not ascii_counts[best]:
        return None
    # Narrow text with a stray NUL also decodes, to ideographs; but its bytes are all printable.
    mostly_ascii = ascii_counts[best] * 2 >= len(readings[best])
    if not mostly_ascii and _is_utf8_text(sample):
        return None
    return data.decode(best, "replace")


def _is_utf8_text(sample: bytes) -> bool:
    return not _CONTROL.search(sample.replace(b"\0", b"").decode("utf-8", "replace")[:-1])


def _decode_narrow(data: bytes, declared: str | None) -> str:
    try:
        # ISO-2022-JP is ASCII with escape sequences, so it would pass for UTF-8.
        return data.decode("iso2022_jp_ext" if b"\x1b$B" in data and data.isascii() else "utf-8")
    except UnicodeDecodeError:
        from groundwell.text.reading.encodings import decode_legacy

        return decode_legacy(data, declared)


def _refuse_binary(sample: str) -> None:
    """A stray control character is tolerated; compressed data has about one in twelve."""
    controls = len(_CONTROL.findall(sample))
    if controls > max(1, len(sample) // 40):
        raise UnreadableDocumentError(
            "The content is binary data, not text.",
            "Save it as text, or in a supported document format.",
        )
