"""E-mail: the main headers, the body, and each attachment under its name."""

import base64
import email
import email.policy
import quopri
import re
from collections.abc import Callable, Iterator
from email.message import EmailMessage, MIMEPart

from chardet.registry import lookup_encoding

from groundwell.text.labels import one_line
from groundwell.text.reading.builder import Builder
from groundwell.text.reading.encodings import decode_text
from groundwell.text.reading.quotes import with_quotes_apart

_SHOWN_HEADERS = ("From", "To", "Cc", "Date")
_MAILBOX_DIVIDER = re.compile(rb"^From \S+ +\w{3} \w{3} [^\n]*\n(?=[\w-]+:)", re.MULTILINE)
_SIGNATURES = frozenset({"pgp-signature", "pkcs7-signature", "x-pkcs7-signature"})
_MESSAGES = frozenset({"message/rfc822", "message/global"})
_DECODERS: dict[str, Callable[[bytes], bytes]] = {
    "base64": base64.b64decode,
    "quoted-printable": quopri.decodestring,
}
_UNCHANGED = email.policy.default.clone(refold_source="none")
_EVENT = re.compile(r"(?ms)^BEGIN:VEVENT.*?^END:VEVENT")
_EVENT_FIELDS = {"DTSTART": "Start", "DTEND": "End", "LOCATION": "Location", "RRULE": "Repeats"}
_EVENT_LINE = re.compile(rf'(?m)^({"|".join(_EVENT_FIELDS)})((?:"[^"]*"|[^:"\n])*):(.+)')
_EVENT_TIME = re.compile(r"^(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)\d\d(Z)?)?$")


def read_mail(data: bytes, builder: Builder) -> None:
    """Read one message, or each message of an mbox file."""
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    for source in _MAILBOX_DIVIDER.split(data) if data.startswith(b"From ") else [data]:
        if source:
            message = email.message_from_bytes(source, policy=email.policy.default)
            add_message(message, 1, builder)


def add_message(message: MIMEPart, level: int, builder: Builder) -> None:
    builder.heading(level, _header(message, "Subject"), ends_section=True)
    headers = ((name, _header(message, name)) for name in _SHOWN_HEADERS)
    builder.paragraph("\n".join(f"{name}: {value}" for name, value in headers if value))
    for part in sorted(_leaves(message), key=lambda part: not _is_body(part)):
        if part.get_content_type() in _MESSAGES:
            for enclosed in _enclosed(part):
                add_message(enclosed, level + 1, builder)
        else:
            _add_part(part, level + 1, builder)


def _enclosed(part: MIMEPart) -> Iterator[MIMEPart]:
    """Yield the attached messages, decoding base64 or quoted-printable first.

    The standard forbids those encodings here, so Python's parser leaves them.
    """
    decode = _DECODERS.get(str(part.get("Content-Transfer-Encoding", "")).strip().lower())
    for message in part.get_payload():
        if isinstance(message, EmailMessage):
            try:
                data = decode(message.as_bytes(policy=_UNCHANGED)) if decode else None
            except ValueError:
                data = None
            yield email.message_from_bytes(data, policy=email.policy.default) if data else message


def _header(message: MIMEPart, name: str) -> str:
    """A header's decoded text. It is not parsed as addresses, since malformed ones are common."""
    value = next((str(raw) for key, raw in message.raw_items() if key.title() == name), "")
    text = value if value.isascii() else decode_text(value.encode("utf-8", "surrogateescape"))
    return str(email.policy.default.header_fetch_parse("Comments", text)).strip()


def _leaves(part: MIMEPart) -> Iterator[MIMEPart]:
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
    elif part.get_content_subtype() == "alternative":
        # Prefer the HTML version: it keeps headings and tables, and the plain one is often a stub.
        versions = [list(_leaves(version)) for version in part.iter_parts()]
        best = max(versions, key=_richness, default=[])
        yield from best
        # Also take an invitation's calendar version, which alone has its times.
        yield from (each for each in part.iter_parts() if _is_calendar(each) and each not in best)
    else:
        for child in part.iter_parts():
            yield from _leaves(child)


def _richness(parts: list[MIMEPart]) -> tuple[bool, bool]:
    types = {part.get_content_type() for part in parts if str(part.get_payload()).strip()}
    return "text/html" in types, "text/plain" in types


def _is_calendar(part: MIMEPart) -> bool:
    return part.get_content_type() == "text/calendar"


def _is_body(part: MIMEPart) -> bool:
    is_text = part.get_content_maintype() in {"text", "multipart"}
    return is_text and not part.get_filename() and not part.is_attachment()


def _add_part(part: MIMEPart, level: int, builder: Builder) -> None:
    data = part.get_payload(decode=True)
    decoration = part.get_content_maintype() == "image" and (
        "Content-ID" in part or "Content-Location" in part
    )
    if not isinstance(data, bytes) or not data.strip():
        return
    if part.get_content_subtype() in _SIGNATURES or (decoration and not part.is_attachment()):
        return
    name = one_line(part.get_filename() or part.get_content_type(), 100)
    if data.startswith(b"-----BEGIN PGP MESSAGE") or "pkcs7-mime" in part.get_content_type():
        builder.note(f"“{name}” was not read: It is encrypted. Save a decrypted copy.")
        return
    content = _content(part, data)
    if not _is_body(part):
        builder.heading(level, f"Attachment: {name}")
        if document := builder.read_part(name, content):
            builder.include(document)
    elif _is_calendar(part):
        calendar = content if isinstance(content, str) else decode_text(content)
        builder.paragraph("\n".join(_event_lines(calendar)))
    else:
        suffix = ".html" if part.get_content_subtype() == "html" else ".txt"
        if document := builder.read_part(f"body{suffix}", content):
            builder.include(with_quotes_apart(document))


def _event_lines(calendar: str) -> Iterator[str]:
    """Yield the times, place and recurrence of each event in an iCalendar text."""
    for event in _EVENT.findall(re.sub(r"\r?\n[ \t]", "", calendar)):
        for field, parameters, value in _EVENT_LINE.findall(event):
            text = re.sub(r"\\(.)", r"\1", value.strip().replace("\\n", " "))
            if time := _EVENT_TIME.match(text):
                zone = re.search(r'TZID="?([^";]*)', parameters)
                clock = f" {time[4]}:{time[5]} {zone[1] if zone else 'UTC' * bool(time[6])}"
                text = "-".join(time.groups()[:3]) + (clock.rstrip() if time[4] else "")
            yield f"{_EVENT_FIELDS[field]}: {text}"


def _content(part: MIMEPart, data: bytes) -> str | bytes:
    encoding = lookup_encoding(part.get_content_charset("ascii"))
    # Trust the declared encoding unless it is ASCII, which mail programs declare when they do not
    # know.
    is_declared = part.get_content_maintype() == "text" and encoding != "ascii"
    return data.decode(encoding, "replace") if encoding and is_declared else data
