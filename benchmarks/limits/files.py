"""Fictional files of a given size. Each ends with a word that only a complete reading finds."""

import io
import itertools
import zipfile
from collections.abc import Callable

from reportlab.pdfgen.canvas import Canvas  # type: ignore[import-untyped]

LAST_WORD = "zeppelin"
_OFFICE = "http://schemas.openxmlformats.org"
_LINKS = f"{_OFFICE}/officeDocument/2006/relationships"
_SHEETS = f"{_OFFICE}/spreadsheetml/2006/main"
# Room for the archive's other members.
_SMALL_PARTS = 2000


def code(size: int) -> bytes:
    return _fill(
        size,
        "",
        lambda n: f'def step_{n}(rows):\n    """{_sentence(n)}"""\n    return rows[{n}]\n\n\n',
        f"def {LAST_WORD}():\n    pass\n",
    )


def markdown(size: int) -> bytes:
    def section(n: int) -> str:
        return f"## Part {n}\n\n" + "".join(f"{_sentence(n + k) * 5}\n\n" for k in range(8))

    return _fill(size, "# Minutes\n\n", section, f"{LAST_WORD}\n")


def html(size: int) -> bytes:
    return _fill(
        size,
        "<html><body>",
        lambda n: f'<div class="entry"><p>{_sentence(n)} <a href="/{n}">More</a></p></div>\n',
        f"<p>{LAST_WORD}</p></body></html>",
    )


def pdf(pages: int) -> bytes:
    stream = io.BytesIO()
    canvas = Canvas(stream, pagesize=(612, 792), invariant=True)
    for page in range(pages):
        for line in range(40):
            canvas.drawString(72, 680 - 14 * line, _sentence(40 * page + line))
        if page == pages - 1:
            canvas.drawString(72, 120, LAST_WORD)
        canvas.showPage()
    canvas.save()
    return stream.getvalue()


def docx(unpacked: int) -> bytes:
    def paragraph(*texts: str) -> str:
        style = '<w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri"/><w:sz w:val="22"/></w:rPr>'
        return "<w:p>" + "".join(f"<w:r>{style}<w:t>{t}</w:t></w:r>" for t in texts) + "</w:p>"

    body = _fill(
        unpacked - _SMALL_PARTS,
        f'<w:document xmlns:w="{_OFFICE}/wordprocessingml/2006/main"><w:body>',
        lambda n: paragraph(*(f"{word} " for word in _sentence(n).split())),
        paragraph(LAST_WORD) + "</w:body></w:document>",
    )
    return _zip(
        {"_rels/.rels": _link("officeDocument", "word/document.xml"), "word/document.xml": body}
    )


def xlsx(unpacked: int) -> bytes:
    def row(n: int) -> str:
        cells = "".join(f'<c r="{column}{n}" t="n"><v>{n}.5</v></c>' for column in "ABCDEFGHIJ")
        return f'<row r="{n}">{cells}</row>'

    sheet = _fill(
        unpacked - _SMALL_PARTS,
        f'<worksheet xmlns="{_SHEETS}"><dimension ref="A1"/><sheetData>',
        row,
        f'<row><c t="inlineStr"><is><t>{LAST_WORD}</t></is></c></row></sheetData></worksheet>',
    )
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
    return _zip(
        {
            "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types">'
            f'<Override PartName="/xl/workbook.xml" ContentType="{kind}"/></Types>',
            "_rels/.rels": _link("officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns="{_SHEETS}" xmlns:r="{_LINKS}"><sheets>'
            '<sheet name="Spend" sheetId="1" r:id="first"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": _link("worksheet", "worksheets/sheet1.xml"),
            "xl/worksheets/sheet1.xml": sheet,
        }
    )


def _sentence(n: int) -> str:
    topic = ("retainer", "budget", "campaign", "roadmap", "invoice", "audit", "launch")[n % 7]
    return f"The team reviewed {topic} {n} and agreed to renew it in the spring. "


def _fill(size: int, head: str, piece: Callable[[int], str], tail: str) -> bytes:
    """Exactly `size` bytes: as many pieces as fit, then blank lines."""
    pieces, room = [head], size - len(head) - len(tail)
    for number in itertools.count(1):
        if len(text := piece(number)) > room:
            break
        pieces.append(text)
        room -= len(text)
    return "".join([*pieces, "\n" * room, tail]).encode("ascii")


def _link(kind: str, target: str) -> str:
    return (
        f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">'
        f'<Relationship Id="first" Type="{_LINKS}/{kind}" Target="{target}"/></Relationships>'
    )


def _zip(members: dict[str, str | bytes]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()
