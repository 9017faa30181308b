"""Makes small fictional documents, and looks into what the reader returns."""

import io
import re
import zipfile
from email.message import EmailMessage

from groundwell.settings import Settings
from groundwell.text.reading.formats import Source, read_source
from groundwell.text.reading.reader import limits_of, read_document

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def read(content, name="", **settings):
    document = read_document(content, name, Settings(**settings))
    starts = [block.start for block in document.blocks]
    assert starts[0] == 0
    assert starts == sorted(set(starts))
    assert starts[-1] < len(document.text)
    return document


def read_here(content, name=""):
    """As `read`, without the cost of a child process."""
    return read_source(Source(content, name, limits_of(Settings())))


def block_at(document, words):
    offset = document.text.index(words)
    return [block for block in document.blocks if block.start <= offset][-1]


def paragraphs(document):
    starts = [block.start for block in document.blocks]
    return [document.text[a:b].strip() for a, b in zip(starts, [*starts[1:], None], strict=True)]


def saved(document):
    stream = io.BytesIO()
    document.save(stream)
    return stream.getvalue()


def make_pdf(*pages, **options):
    """A page is a string, or a function that draws on the canvas. None is a page with no text."""
    from reportlab.pdfgen.canvas import Canvas

    stream = io.BytesIO()
    canvas = Canvas(stream, pagesize=(612, 792), invariant=True, **options)
    for page in pages:
        if page is None:
            canvas.drawInlineImage(_picture(), 72, 72, 400, 600)
        elif callable(page):
            page(canvas)
        else:
            for index, line in enumerate(page.split("\n")):
                canvas.drawString(72, 650 - 14 * index, line)
        canvas.showPage()
    canvas.save()
    return stream.getvalue()


def _picture():
    from PIL import Image

    return Image.new("L", (8, 8), 128)


def make_zip(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def links(targets):
    listed = "".join(
        f'<Relationship Id="{kind}" Type="{RELATIONSHIPS}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f"<Relationships>{listed}</Relationships>"


def make_docx(body, prolog="", **parts):
    """A Word file from the XML of its body and of other parts, such as `footnotes`."""

    def part(root, content):
        namespaces = f'xmlns:w="{WORD}" xmlns:r="{RELATIONSHIPS}" xmlns:mc="urn:compatibility"'
        return f"<w:{root} {namespaces}>{content}</w:{root}>"

    return make_zip(
        {
            "_rels/.rels": links({"officeDocument": "word/document.xml"}),
            "word/document.xml": prolog + part("document", f"<w:body>{body}</w:body>"),
            "word/_rels/document.xml.rels": links({name: f"{name}.xml" for name in parts}),
            **{f"word/{name}.xml": part(name, content) for name, content in parts.items()},
        }
    )


def word_run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def word_paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{word_run(text)}</w:p>"


def make_xlsx(rows, properties="", **parts):
    """A workbook from XML. Its namespace is that of Strict files, and has a prefix."""
    names = f'xmlns:x="http://purl.oclc.org/ooxml/spreadsheetml/main" xmlns:r="{RELATIONSHIPS}"'

    def part(root, content):
        return re.sub("<(/?)", r"<\1x:", f"<{root} {names}>{content}</{root}>")

    parts["worksheet"] = ("worksheet", f"<sheetData>{rows}</sheetData>")
    sheets = '<sheets><sheet name="Plan" r:id="worksheet"/></sheets>'
    return make_zip(
        {
            "_rels/.rels": links({"officeDocument": "xl/workbook.xml"}),
            "xl/workbook.xml": part("workbook", properties + sheets),
            "xl/_rels/workbook.xml.rels": links({name: f"{name}.xml" for name in parts}),
            **{f"xl/{name}.xml": part(*content) for name, content in parts.items()},
        }
    )


def make_odf(kind, body, styles="", **parts):
    """An OpenDocument file from the XML of its body. One prefix stands for every namespace."""
    content = f"<o:styles>{styles}</o:styles><o:body>{body}</o:body>"
    return make_zip(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f'<o:content xmlns:o="urn:opendocument">{content}</o:content>',
            **{f"{name}/content.xml": part for name, part in parts.items()},
        }
    )


def make_ole(members):
    """An OLE compound file. A member is a stream's bytes, or a folder's members."""
    from msgforge._builder import _OleWriter

    writer = _OleWriter()

    def add(parent, children):
        for name, content in children.items():
            if isinstance(content, dict):
                add(writer.add_storage(parent, name), content)
            else:
                writer.add_stream(parent, name, content)

    add(writer.root, members)
    return writer.build()


def with_parts(package, part, targets):
    """An Office file in which `part` refers to more parts, each given as its kind and content.
    A link's content is its address."""
    archive = zipfile.ZipFile(io.BytesIO(package))
    members = {name: archive.read(name) for name in archive.namelist()}
    folder, _, file = part.rpartition("/")
    listed = ""
    for name, (kind, content) in targets.items():
        target = f'"{content}" TargetMode="External"' if kind == "hyperlink" else f'"{name}"'
        listed += f'<Relationship Id="{name}" Type="{RELATIONSHIPS}/{kind}" Target={target}/>'
        members[f"{folder}/{name}"] = content
    listing, end = f"{folder}/_rels/{file}.rels", b"</Relationships>"
    members[listing] = members.get(listing, links({}).encode()).replace(end, listed.encode() + end)
    return make_zip(members)


def make_mail(subject, body, subtype="plain"):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "lead@agency.example", subject
    mail.set_content(body, subtype)
    return mail.as_bytes()
