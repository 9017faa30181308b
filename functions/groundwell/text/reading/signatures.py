"""Detects a file's format from its content. The file's name is used only in doubtful cases."""

import re

from groundwell.errors import UnreadableDocumentError
from groundwell.text.reading.encodings import has_only_text_bytes
from groundwell.text.reading.markdown import looks_like_markdown

UNPACK_HINT = "Unpack it and add the files one by one."
_ZIPPED = frozenset({"zip", "docx", "xlsx", "pptx", "odt", "ods", "odp", "epub"})
_ARCHIVES = frozenset({"tar", "rar", "gz", "bz2", "7z", "xz", "zst"})
# Matches a PDF header within the first kilobyte, since some servers put a few bytes before it.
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
    """`pdf`, `zip`, `ole`, or None for what may be text. Other known formats are refused."""
    import filetype
    import olefile

    if data.startswith(olefile.MAGIC):
        return "ole"
    # Skip the signature check for plain text, which may begin with a signature such as `GIF` or
    # `ID3`.
    kind = None if has_only_text_bytes(data) else filetype.guess(data)
    extension, media_type = (kind.extension, kind.mime) if kind else ("", "")
    if extension in _ZIPPED:
        return "zip"
    if extension in _ARCHIVES:
        raise unsupported("an archive", UNPACK_HINT)
    if media_type.startswith("image/"):
        raise unsupported(
            "an image", "Run text recognition (OCR) on it, and add the text or a searchable PDF."
        )
    if media_type.startswith(("audio/", "video/")):
        raise unsupported("audio or video", "Add its transcript instead, as WebVTT, SRT or text.")
    return "pdf" if _PDF.match(data) and not is_mail(data[:20_000].decode("latin-1"), "") else None


def unsupported(kind: str, fix: str) -> UnreadableDocumentError:
    return UnreadableDocumentError(f"The file is {kind}, which cannot be read.", fix)


def is_rtf(text: str) -> bool:
    return text[:100].lstrip().startswith("{\\rtf")


def is_mail(text: str, suffix: str) -> bool:
    """Whether the text is an e-mail.

    A memo may start with `From:` too, so it also needs a transport header or a mail file's suffix.
    """
    headers = _MAIL_HEADERS.match(re.sub(r"\r\n?", "\n", text[:100_000]))
    names = set(re.findall(r"(?m)^([\w-]+):", headers[1].lower())) if headers else set()
    transport = names & {"message-id", "mime-version", "received", "content-transfer-encoding"}
    is_addressed = names & {"from", "subject"} or (names and text.startswith("From "))
    # A saved web page (MHTML) counts as mail, although it has no sender.
    is_saved_page = names >= {"mime-version", "content-type"}
    return is_saved_page or bool(is_addressed and (transport or suffix in {".eml", ".mbox"}))


def is_html(text: str, suffix: str) -> bool:
    opening = text[:100_000]
    if _PAGE_START.match(opening):
        return True
    if suffix in {".html", ".htm", ".xhtml"}:
        return bool(_ANY_TAG.search(opening))
    # Otherwise accept only a fragment that ends with a tag and does not look like Markdown, which
    # may contain HTML too.
    if not text[-200:].rstrip().endswith(">") or suffix == ".md":
        return False
    if looks_like_markdown(opening) and "<pre" not in opening:
        return False
    if _BLOCK_START.match(opening):
        return bool(_BLOCK_END.search(text))
    return bool(re.search(rf"</{_BLOCK_TAG}><{_BLOCK_TAG}[\s>]", opening)) and "\n" not in opening
