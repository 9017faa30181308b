"""Tells formats apart by their content. A name only settles what the content leaves open."""

import re

from groundwell.errors import UnreadableDocumentError
from groundwell.text.reading.limits import password_protected
from groundwell.text.reading.markdown import looks_like_markdown

_OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_OLD_OFFICE_STREAMS = (
    ("__substg1.0_", "an Outlook message (.msg)", "Save it as .eml."),
    ("WordDocument", "an old Word file (.doc)", "Save it as .docx."),
    ("PowerPoint Document", "an old PowerPoint file (.ppt)", "Save it as .pptx."),
    ("Workbook", "an old Excel file (.xls)", "Save it as .xlsx."),
    ("", "an old Office file", "Save it as .docx, .xlsx or .pptx."),
)
UNPACK_HINT = "Unpack it and add the files one by one."
_UNSUPPORTED = (
    (
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0\0\0"
        rb"|\0...ftyp(?:hei[cx]|avif|mif1)",
        "an image",
        "Run text recognition (OCR) on it, and add the text or a searchable PDF.",
    ),
    (
        rb"ID3[\2-\4]|OggS\0|fLaC[\0\x80]|RIFF....(?:WAVE|AVI )|\0...ftyp|\x1a\x45\xdf\xa3",
        "audio or video",
        "Add its transcript instead, as WebVTT, SRT or text.",
    ),
    (
        rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ][0 ]",
        "an archive",
        UNPACK_HINT,
    ),
)
# Some servers put a few bytes before the header, and PDF viewers allow it.
_PDF = re.compile(rb"\s*%PDF-\d|.{0,1024}?%PDF-\d\.\d\s+(?:%[\x80-\xff]|\d+ \d obj)", re.DOTALL)
_MAIL_HEADERS = re.compile(r"\s*+(?:From \S.*\n)?((?:[\w-]+:.*\n(?:[ \t].*\n)*+)++)")
_PAGE_START = re.compile(
    r"\s*+(?:<\?xml[^>]*>\s*+)?(?:<!--.*?-->\s*+)*+<(?:!doctype html[^>]*|(?:html|head|body)"
    r"(?:\s[^>]*)?)>\s*+(?:<|[^<]*</(?:body|html)>)",
    re.IGNORECASE | re.DOTALL,
)
_BLOCK_TAG = r"(?:p|div|h[1-6]|ul|ol|table|blockquote|section|article|main|pre|figure|span)"
_BLOCK_START = re.compile(rf"\s*<(?:{_BLOCK_TAG}|meta|style|title)[\s>]", re.IGNORECASE)
_BLOCK_END = re.compile(rf"</{_BLOCK_TAG}>", re.IGNORECASE)
_ANY_TAG = re.compile(r"</[a-z]\w*>|<(?:br|p)\s?/?>", re.IGNORECASE)


def binary_format(data: bytes) -> str | None:
    """`pdf`, `zip`, or None for what may be text. Other known formats are refused with the fix."""
    if data.startswith((b"PK\3\4", b"PK\5\6")):
        return "zip"
    if data.startswith(_OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise password_protected("Office file")
        for stream, kind, fix in _OLD_OFFICE_STREAMS:
            if stream.encode("utf-16-le") in data:
                raise unsupported(kind, fix)
    for signature, kind, fix in _UNSUPPORTED:
        if re.match(signature, data, re.DOTALL):
            raise unsupported(kind, fix)
    return "pdf" if _PDF.match(data) and not is_mail(data[:20_000].decode("latin-1"), "") else None


def unsupported(kind: str, fix: str) -> UnreadableDocumentError:
    return UnreadableDocumentError(f"The file is {kind}, which cannot be read.", fix)


def is_rtf(text: str) -> bool:
    return text[:100].lstrip().startswith("{\\rtf")


def is_mail(text: str, suffix: str) -> bool:
    """A memo or a pasted message also opens with `From:`, but has no transport headers."""
    headers = _MAIL_HEADERS.match(re.sub(r"\r\n?", "\n", text[:100_000]))
    names = set(re.findall(r"(?m)^([\w-]+):", headers[1].lower())) if headers else set()
    transport = names & {"message-id", "mime-version", "received", "content-transfer-encoding"}
    return bool(names & {"from", "subject"}) and bool(transport or suffix in {".eml", ".mbox"})


def is_html(text: str, suffix: str) -> bool:
    opening = text[:100_000]
    if _PAGE_START.match(opening):
        return True
    if suffix in {".html", ".htm", ".xhtml"}:
        return bool(_ANY_TAG.search(opening))
    # An editor's fragment is markup from end to end. Markdown may open and close with HTML too.
    if not text[-200:].rstrip().endswith(">") or suffix == ".md":
        return False
    if looks_like_markdown(opening) and "<pre" not in opening:
        return False
    if _BLOCK_START.match(opening):
        return bool(_BLOCK_END.search(text))
    return bool(re.search(rf"</{_BLOCK_TAG}><{_BLOCK_TAG}[\s>]", opening)) and "\n" not in opening
