"""Takes an embedded file out of the OLE object in which Office wraps it."""

import io
import ntpath
import re
from contextlib import suppress

import olefile

from groundwell.text.reading.encodings import decode_text

# The names of the stream that holds the whole file, as Acrobat, Office and LibreOffice write it.
_WHOLE_FILES = ("CONTENTS", "Package", "package_stream")
_PACKAGED = "\x01Ole10Native"
# Matches a packaged file's header: its name, two original paths, and its size.
_PACKAGE_HEAD = re.compile(rb"\x02\0([^\0]*)\0[^\0]*\0\0\0\x03\0.{4}[^\0]*\0(.{4})", re.DOTALL)

File = tuple[str, bytes]
"""A file's name and content."""


def unwrapped(name: str, data: bytes) -> File:
    """The file inside an OLE object. Anything else, such as an old workbook, stays as it is."""
    if data.startswith(olefile.MAGIC):
        # If the object is damaged, return it unchanged. Its reader will then report the damage.
        with suppress(OSError):
            return file_in(olefile.OleFileIO(io.BytesIO(data)), "", name) or (name, data)
    return name, data


def file_in(ole: olefile.OleFileIO, folder: str, name: str) -> File | None:
    """The file in an OLE object, or None.

    `folder` is "" or the object's path with a trailing slash.
    """
    if ole.exists(folder + _PACKAGED):
        return packaged_file(name, ole.openstream(folder + _PACKAGED).read()[4:])
    streams = (folder + each for each in _WHOLE_FILES if ole.exists(folder + each))
    return next(((name, ole.openstream(stream).read()) for stream in streams), None)


def packaged_file(name: str, data: bytes) -> File:
    """Unpack a file that was inserted into a document as an icon (an OLE Package)."""
    if not (head := _PACKAGE_HEAD.match(data)):
        return name, data
    end = head.end() + int.from_bytes(head[2], "little")
    return ntpath.basename(decode_text(head[1])) or name, data[head.end() : end]
