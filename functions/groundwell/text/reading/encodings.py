"""Bytes to text."""

import re

from groundwell.errors import UnreadableDocumentError
from groundwell.text.reading.text import clean_text

# The encodings that chardet may choose from. With only common ones, it needs less text to decide.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258"),
    *("ascii", "iso8859-2", "iso8859-15", "koi8-r", "koi8-u", "mac-roman", "cp850", "cp866"),
    *("cp874", "cp932", "euc-jp", "iso2022_jp_2", "gb18030", "big5", "cp949"),
)
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def has_only_text_bytes(data: bytes) -> bool:
    """Whether the data has no control bytes except white space and ESC.

    Binary formats have others.
    """
    return not _CONTROL_BYTE.search(data)


def decode_text(data: bytes) -> str:
    """Decode a text file. The byte-order mark goes; line ends stay as they are."""
    encoding = detect_encoding(data)
    if encoding is None and has_only_text_bytes(data):
        # Try again with a leading newline and no colour codes. chardet mistakes `BMW` for a
        # bitmap's signature, and colour codes for binary data.
        encoding = detect_encoding(b"\n" + data.replace(b"\x1b[", b"["))
    if encoding is None:
        raise UnreadableDocumentError(
            "The content is binary data, not text.",
            "Save it in a supported document format, or as UTF-8 text with a byte-order mark.",
        )
    return clean_text(data.decode(encoding, "replace"))


def detect_encoding(data: bytes) -> str | None:
    import chardet

    return chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS)["encoding"]
