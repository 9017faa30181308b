"""Tells apart the formats that Office stores as an OLE compound file."""

import io

import olefile

from groundwell.text.reading.builder import Builder
from groundwell.text.reading.limits import password_protected
from groundwell.text.reading.ole_objects import file_in
from groundwell.text.reading.signatures import unsupported

_UNSUPPORTED = {
    "Equation Native": ("an old equation", "Convert it in Office."),
    "WordDocument": ("an old Word file (.doc)", "Save it as .docx."),
    "PowerPoint Document": ("an old PowerPoint file (.ppt)", "Save it as .pptx."),
}


def read_ole(data: bytes, builder: Builder) -> str:
    """Returns the format's name."""
    ole = olefile.OleFileIO(io.BytesIO(data))
    has_stream = ole.exists
    if has_stream("EncryptedPackage"):
        raise password_protected("Office file")
    if has_stream("__properties_version1.0"):
        from groundwell.text.reading.msg import read_msg

        read_msg(ole, builder)
        return "email"
    if has_stream("Workbook") or has_stream("Book"):
        from groundwell.text.reading.xls import read_xls

        read_xls(data, builder)
        _add_objects(ole, builder)
        return "xls"
    for stream, (kind, fix) in _UNSUPPORTED.items():
        if has_stream(stream):
            raise unsupported(kind, fix)
    raise unsupported("an old Office file", "Save it as .docx, .xlsx or .pptx.")


def _add_objects(ole: olefile.OleFileIO, builder: Builder) -> None:
    """Read an .xls workbook's embedded objects, each of which is in a folder whose name starts with
    MBD.
    """
    for folder in sorted({path[0] for path in ole.listdir() if path[0].startswith("MBD")}):
        if file := file_in(ole, f"{folder}/", folder):
            builder.attachment(1, *file)
        else:
            builder.note("An embedded object in an old Office format was not read.")
