"""Outlook messages, which are rebuilt as ordinary e-mail and read as that."""

from email.message import EmailMessage
from email.utils import format_datetime

from oxmsg import Message

from groundwell.text.labels import one_line
from groundwell.text.reading.builder import Builder
from groundwell.text.reading.mail import ReadPart, add_message
from groundwell.text.reading.text import clean_text

# Property ids, from Microsoft's MS-OXPROPS.
_RECIPIENT_TYPE = 0x0C15
_CONTENT_ID = 0x3712
_HEADER_OF_RECIPIENT_TYPE = {1: "To", 2: "Cc"}


def read_msg(data: bytes, builder: Builder, read_part: ReadPart) -> None:
    source, mail = Message.load(data), EmailMessage()
    for name, value in _headers(source).items():
        mail.set_raw(name, one_line(clean_text(value)))
    body = source.html_body or source.body or ""
    mail.set_content(clean_text(body), "html" if source.html_body else "plain")
    if not body:
        builder.note(
            "The message has no body in text or HTML; if it has one in RTF, save it as .eml."
        )
    for attachment in source.attachments:
        name = one_line(clean_text(attachment.file_name or "attachment"))
        is_image = (attachment.mime_type or "").startswith("image/")
        if attachment.file_bytes is None:
            builder.note(f"“{name}” was not read: it is a link or another Outlook item.")
        elif not (is_image and attachment.properties.str_prop_value(_CONTENT_ID)):
            mail.add_attachment(attachment.file_bytes, "application", "octet-stream", filename=name)
    add_message(mail, 1, builder, read_part)


def _headers(source: Message) -> dict[str, str]:
    headers = {"Subject": source.subject, "From": source.sender or ""}
    headers["Date"] = format_datetime(source.sent_date) if source.sent_date else ""
    for kind, header in _HEADER_OF_RECIPIENT_TYPE.items():
        headers[header] = ", ".join(
            f"{person.name} <{person.email_address}>".removesuffix("<>")
            for person in source.recipients
            if person.properties.int_prop_value(_RECIPIENT_TYPE) == kind
        )
    return headers
