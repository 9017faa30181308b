"""EPUB books: their HTML chapters, in reading order."""

from fast_ebook import epub

from groundwell.errors import UnreadableDocumentError
from groundwell.text.reading.builder import Builder
from groundwell.text.reading.encodings import decode_text
from groundwell.text.reading.html import read_html
from groundwell.text.reading.xml import Package, find_all

_ENCRYPTION = "META-INF/encryption.xml"


def read_epub(data: bytes, package: Package, builder: Builder) -> None:
    if _ENCRYPTION in package.names:
        # Fonts are listed there too, in books that anyone can read.
        locked = [
            part.get("URI", "") for part in find_all(package.parse(_ENCRYPTION), "CipherReference")
        ]
        if any(name.endswith(("html", "htm", "xml")) for name in locked):
            raise UnreadableDocumentError("The book is protected by DRM.", "Add a copy without it.")
    book = epub.read_epub(data, {"lazy": True})
    for field in ("title", "creator", "description"):
        builder.paragraph("; ".join(value for value, _ in book.get_metadata("DC", field)))
    for identifier, _ in book.get_spine():
        if chapter := book.get_item_with_id(identifier):
            read_html(decode_text(chapter.get_content()), builder)
