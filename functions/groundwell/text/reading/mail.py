"""E-mail: the main headers, the body, and each attachment under its name."""

import email
import email.policy
import re
from collections.abc import Callable, Iterator
from email.message import EmailMessage, MIMEPart

from chardet.registry import lookup_encoding

from groundwell.errors import GroundwellError, UnreadableDocumentError
from groundwell.text.labels import one_line
from groundwell.text.reading.builder import Builder
from groundwell.text.reading.document import Document
from groundwell.text.reading.encodings import decode_text
from groundwell.text.reading.quotes import with_quotes_apart

ReadPart = Callable[[str | bytes, str], Document]

_SHOWN_HEADERS = ("From", "To", "Cc", "Date")
_MAILBOX_DIVIDER = re.compile(rb"^From \S+ +\w{3} \w{3} [^\n]*\n(?=[\w-]+:)", re.MULTILINE)
_SIGNATURES = frozenset({"pgp-signature", "pkcs7-signature", "x-pkcs7-signature"})


def read_mail(data: bytes, builder: Builder, read_part: ReadPart) -> None:
    """Read one message, or each message of an mbox file."""
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    for source in _MAILBOX_DIVIDER.split(data) if data.startswith(b"From ") else [data]:
        if source:
            message = email.message_from_bytes(source, policy=email.policy.default)
            add_message(message, 1, builder, read_part)


def add_message(message: MIMEPart, level: int, builder: Builder, read_part: ReadPart) -> None:
    builder.heading(level, _header(message, "Subject"), ends_section=True)
    headers = ((name, _header(message, name)) for name in _SHOWN_HEADERS)
    builder.paragraph("\n".join(f"{name}: {value}" for name, value in headers if value))
    for part in sorted(_leaves(message), key=lambda part: not _is_body(part)):
        if part.get_content_type() == "message/rfc822":
            for enclosed in part.get_payload():
                if isinstance(enclosed, EmailMessage):
                    add_message(enclosed, level + 1, builder, read_part)
        else:
            _add_part(part, level + 1, builder, read_part)


def _header(message: MIMEPart, name: str) -> str:
    """Addresses are not parsed: they are only shown, and malformed ones are common."""
    value = next((str(raw) for key, raw in message.raw_items() if key.title() == name), "")
    text = value if value.isascii() else decode_text(value.encode("utf-8", "surrogateescape"))
    return str(email.policy.default.header_fetch_parse("Comments", text)).strip()


def _leaves(part: MIMEPart) -> Iterator[MIMEPart]:
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
    elif part.get_content_subtype() == "alternative":
        # The HTML version keeps headings and tables, and the plain one is often only a stub.
        versions = [list(_leaves(version)) for version in part.iter_parts()]
        yield from max(versions, key=_richness, default=[])
    else:
        for child in part.iter_parts():
            yield from _leaves(child)


def _richness(parts: list[MIMEPart]) -> tuple[bool, bool]:
    types = {part.get_content_type() for part in parts if str(part.get_payload()).strip()}
    return "text/html" in types, "text/plain" in types


def _is_body(part: MIMEPart) -> bool:
    is_text = part.get_content_maintype() in {"text", "multipart"}
    return is_text and not part.get_filename() and not part.is_attachment()


def _add_part(part: MIMEPart, level: int, builder: Builder, read_part: ReadPart) -> None:
    data = part.get_payload(decode=True)
    decoration = part.get_content_maintype() == "image" and "Content-ID" in part
    if not isinstance(data, bytes) or not data.strip():
        return
    if part.get_content_subtype() in _SIGNATURES or (decoration and not part.is_attachment()):
        return
    name = one_line(part.get_filename() or part.get_content_type(), 100)
    try:
        if _is_body(part):
            suffix = ".html" if part.get_content_subtype() == "html" else ".txt"
            document = with_quotes_apart(read_part(_content(part, data), suffix))
        else:
            builder.heading(level, f"Attachment: {name}")
            document = read_part(_content(part, data), name)
    except GroundwellError as error:
        builder.note(f"“{name}” was not read: {error}")
        return
    builder.include(document)
    if document.note:
        builder.note(f"In “{name}”: {document.note}")


def _content(part: MIMEPart, data: bytes) -> str | bytes:
    if data.startswith(b"-----BEGIN PGP MESSAGE") or "pkcs7-mime" in part.get_content_type():
        raise UnreadableDocumentError("It is encrypted.", "Save a decrypted copy.")
    encoding = lookup_encoding(part.get_content_charset("ascii"))
    # ASCII is what a mail program declares when it does not know.
    is_declared = part.get_content_maintype() == "text" and encoding != "ascii"
    return data.decode(encoding, "replace") if encoding and is_declared else data
