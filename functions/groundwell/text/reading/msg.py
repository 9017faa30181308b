"""Outlook messages and other items, which are rebuilt as ordinary e-mail and read as that.

python-oxmsg opens the file. Its own properties are not used, because it fails on several code pages
and cannot read an attached item. The ids are from Microsoft's MS-OXPROPS.
"""

import codecs
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.parser import HeaderParser
from email.utils import format_datetime

import olefile
from oxmsg.domain.encodings import encoding_from_codepage
from oxmsg.storage import Storage

from groundwell.text.labels import one_line
from groundwell.text.reading.builder import Builder
from groundwell.text.reading.encodings import decode_text, detect_encoding
from groundwell.text.reading.mail import add_message
from groundwell.text.reading.text import clean_text

_SUBJECT, _SENT_AT, _TRANSPORT_HEADERS, _BODY, _HTML = 0x0037, 0x0039, 0x007D, 0x1000, 0x1013
_RTF, _INTERNET_CODE_PAGE, _CODE_PAGE = 0x1009, 0x3FDE, 0x3FFD
_SENDER_NAME, _SENDER_ADDRESS, _SENDER_SMTP_ADDRESS, _SENT_FOR = 0x0C1A, 0x0C1F, 0x5D01, 0x0042
_NAME, _ADDRESS, _SMTP_ADDRESS, _RECIPIENT_TYPE = 0x3001, 0x3003, 0x39FE, 0x0C15
_ATTACHED, _FILE_NAME, _MEDIA_TYPE, _CONTENT_ID = 0x3701, 0x3707, 0x370E, 0x3712
_HEADER_OF_RECIPIENT_TYPE = {1: "To", 2: "Cc"}
# The fields of appointments, tasks and contacts, by property id. Ids from 0x8000 are named
# properties, which each file maps to ids of its own.
_DETAILS = {
    0x820D: "Start",
    0x820E: "End",
    0x8208: "Location",
    0x8232: "Repeats",
    0x8105: "Due",
    0x3A16: "Company",
    0x3A17: "Job title",
    0x8083: "E-mail",
    0x3A08: "Work phone",
    0x3A1C: "Mobile phone",
    0x3A09: "Home phone",
    0x3A15: "Address",
}
_PROPERTIES = "__properties_version1.0"
_FIRST_NAMED_ID = 0x8000
_TIME_TYPE = 0x0040
# The size of the header before the property list, for the file's own item, an attached item, and
# any other part.
_ROOT_HEAD, _ITEM_HEAD, _PART_HEAD = 32, 24, 8


class _Properties:
    def __init__(self, storage: Storage, head: int, encoding: str | None) -> None:
        self.storage = storage
        self._streams = {stream.name.lower(): stream.bytes_ for stream in storage.streams}
        entries = _entries("<HH4xQ", self._streams.get(_PROPERTIES, b"")[head:])
        self._values = {key: (kind, value) for kind, key, value in entries}
        # If no code page is declared, detect one from all the strings together. One alone is too
        # short.
        narrow = b"\n".join(
            data.rstrip(b"\0") for name, data in self._streams.items() if name.endswith("001e")
        )
        declared = self.encoding_in(_CODE_PAGE) or encoding
        self.encoding = declared or (None if narrow.isascii() else detect_encoding(narrow))

    def number(self, key: int) -> int:
        return self._values.get(key, (0, 0))[1] & 0xFFFFFFFF

    def encoding_in(self, key: int) -> str | None:
        if page := self.number(key):
            # Try Python's `cpNNN` codec first, since Windows's version of a code page has the most
            # characters.
            with suppress(LookupError):
                return codecs.lookup(f"cp{page}").name
            with suppress(Exception):
                return codecs.lookup(encoding_from_codepage(page)).name
        return None

    def data(self, key: int, kind: str = "0102") -> bytes | None:
        return self._streams.get(f"__substg1.0_{key:04x}{kind}")

    def text(self, key: int) -> str:
        if (wide := self.data(key, "001f")) is not None:
            return _decoded(wide, "utf-16-le")
        return _decoded((self.data(key, "001e") or b"").rstrip(b"\0"), self.encoding)

    def time(self, key: int) -> datetime | None:
        kind, ticks = self._values.get(key, (0, 0))
        with suppress(OverflowError):
            time = datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10)
            # Ignore dates from the year 4500 on, which Outlook uses to mean "none".
            return time if kind == _TIME_TYPE and 1601 < time.year < 4500 else None
        return None


def read_msg(ole: olefile.OleFileIO, builder: Builder) -> None:
    root = Storage.from_ole(ole)
    listing = "__nameid_version1.0/__substg1.0_00030102"
    entries = _entries("<IHH", ole.openstream(listing).read() if ole.exists(listing) else b"")
    ids = {name: _FIRST_NAMED_ID + index for name, kind, index in entries if not kind & 1}
    details = {
        label: ids.get(key, key)
        for key, label in _DETAILS.items()
        if key < _FIRST_NAMED_ID or key in ids
    }
    add_message(_as_mail(_Properties(root, _ROOT_HEAD, None), details, builder), 1, builder)


def _as_mail(item: _Properties, details: dict[str, int], builder: Builder) -> EmailMessage:
    mail = EmailMessage()
    for name, value in _headers(item).items():
        mail.set_raw(name, one_line(value))
    mail.set_content("\n".join(_detail_lines(item, details)))
    html = _decoded(item.data(_HTML) or b"", item.encoding_in(_INTERNET_CODE_PAGE) or item.encoding)
    html = html or item.text(_HTML)
    if body := html or item.text(_BODY):
        mail.add_attachment(body, "html" if html else "plain", disposition="inline")
    elif item.data(_RTF):
        builder.note("The message has a body only in RTF, which was not read; save it as .eml.")
    for storage in item.storage.iter_attachment_storages():
        part = _Properties(storage, _PART_HEAD, item.encoding)
        name = one_line(part.text(_FILE_NAME) or part.text(_NAME) or "attachment")
        inner = [each for each in storage.storages if _is_item(each)]
        if (data := part.data(_ATTACHED)) is not None:
            if not (part.text(_MEDIA_TYPE).startswith("image/") and part.text(_CONTENT_ID)):
                mail.add_attachment(data, "application", "octet-stream", filename=name)
        elif inner:
            attached = _Properties(inner[0], _ITEM_HEAD, item.encoding)
            mail.add_attachment(_as_mail(attached, details, builder))
        else:
            builder.note(f"“{name}” was not read: it is a link or an embedded object.")
    return mail


def _is_item(storage: Storage) -> bool:
    return any(stream.name == _PROPERTIES for stream in storage.streams)


def _headers(item: _Properties) -> dict[str, str]:
    name = item.text(_SENDER_NAME).strip()
    address = item.text(_SENDER_SMTP_ADDRESS) or item.text(_SENDER_ADDRESS)
    sender = (f'"{name}" ' if name else "") + f"<{address}>" if address else item.text(_SENT_FOR)
    sent_at = item.time(_SENT_AT)
    headers = {
        "Subject": item.text(_SUBJECT),
        "From": str(HeaderParser().parsestr(item.text(_TRANSPORT_HEADERS))["From"] or sender),
        "Date": format_datetime(sent_at) if sent_at else "",
    }
    storages = item.storage.iter_recipient_storages()
    people = [_Properties(storage, _PART_HEAD, item.encoding) for storage in storages]
    for kind, header in _HEADER_OF_RECIPIENT_TYPE.items():
        headers[header] = ", ".join(
            f"{each.text(_NAME)} <{each.text(_SMTP_ADDRESS) or each.text(_ADDRESS)}>".removesuffix(
                "<>"
            )
            for each in people
            if each.number(_RECIPIENT_TYPE) == kind
        )
    return headers


def _detail_lines(item: _Properties, details: dict[str, int]) -> Iterator[str]:
    for label, key in details.items():
        time = item.time(key)
        if value := f"{time:%Y-%m-%d %H:%M} UTC" if time else one_line(item.text(key)):
            yield f"{label}: {value}"


def _entries(layout: str, data: bytes) -> Iterator[tuple[int, ...]]:
    return struct.iter_unpack(layout, data[: len(data) - len(data) % struct.calcsize(layout)])


def _decoded(data: bytes, encoding: str | None) -> str:
    if encoding is None:
        return decode_text(data) if data else ""
    return clean_text(data.decode(encoding, "replace").rstrip("\0"))
