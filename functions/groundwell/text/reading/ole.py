"""Tells apart the formats that Office stores as an OLE compound file."""

import io

import olefile

from groundwell.text.reading.builder import Builder
from groundwell.text.reading.limits import password_protected
from groundwell.text.reading.mail import ReadPart
from groundwell.text.reading.signatures import unsupported

_UNSUPPORTED = {
    "WordDocument": ("an old Word file (.doc)", "Save it as .docx."),
    "PowerPoint Document": ("an old PowerPoint file (.ppt)", "Save it as .pptx."),
}


def read_ole(data: bytes, builder: Builder, read_part: ReadPart) -> str:
    """Returns the format's name."""
    has_stream = olefile.OleFileIO(io.BytesIO(data)).exists
    if has_stream("EncryptedPackage"):
        raise password_protected("Office file")
    if has_stream("__properties_version1.0"):
        from groundwell.text.reading.msg import read_msg

        read_msg(data, builder, read_part)
        return "email"
    if has_stream("Workbook") or has_stream("Book"):
        from groundwell.text.reading.xls import read_xls

        read_xls(data, builder)
        return "xls"
    for stream, (kind, fix) in _UNSUPPORTED.items():
        if has_stream(stream):
            raise unsupported(kind, fix)
    raise unsupported("an old Office file", "Save it as .docx, .xlsx or .pptx.")
