"""Tells apart the formats that Office stores as an OLE compound file."""

import io

import olefile

from groundwell.text.reading.limits import password_protected
from groundwell.text.reading.signatures import unsupported

_UNSUPPORTED = {
    "__properties_version1.0": ("an Outlook message (.msg)", "Save it as .eml."),
    "Workbook": ("an old Excel file (.xls)", "Save it as .xlsx."),
    "WordDocument": ("an old Word file (.doc)", "Save it as .docx."),
    "PowerPoint Document": ("an old PowerPoint file (.ppt)", "Save it as .pptx."),
}


def read_ole(data: bytes) -> str:
    """Returns the format's name."""
    has_stream = olefile.OleFileIO(io.BytesIO(data)).exists
    if has_stream("EncryptedPackage"):
        raise password_protected("Office file")
    for stream, (kind, fix) in _UNSUPPORTED.items():
        if has_stream(stream):
            raise unsupported(kind, fix)
    raise unsupported("an old Office file", "Save it as .docx, .xlsx or .pptx.")
