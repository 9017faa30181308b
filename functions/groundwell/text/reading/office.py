"""Tells the zipped formats apart."""

from groundwell.text.reading import opendocument
from groundwell.text.reading.builder import Builder
from groundwell.text.reading.docx import read_docx
from groundwell.text.reading.limits import password_protected
from groundwell.text.reading.pptx import read_pptx
from groundwell.text.reading.signatures import UNPACK_HINT, unsupported
from groundwell.text.reading.xml import Package


def read_office(data: bytes, builder: Builder) -> str:
    """Returns the format's name."""
    package = Package(data, builder.limits)
    if any(member.flag_bits & 1 for member in package.archive.infolist()):
        raise password_protected("archive")
    if "META-INF/container.xml" in package.names:
        from groundwell.text.reading.epub import read_epub

        read_epub(data, package, builder)
        return "epub"
    if format_name := _opendocument_format(package):
        opendocument.read_opendocument(package, format_name, builder)
        return format_name
    main = next(iter(package.links("", "officeDocument").values()), "")
    if main.endswith(".bin"):
        raise unsupported("a binary Excel workbook (.xlsb)", "Save it as .xlsx.")
    match main.partition("/")[0]:
        case "word":
            read_docx(package, main, builder)
            return "docx"
        case "ppt":
            read_pptx(package, main, builder)
            return "pptx"
        case "xl":
            from groundwell.text.reading.xlsx import read_xlsx

            read_xlsx(package, main, builder)
            return "xlsx"
    if any(name.endswith(".iwa") for name in package.names):
        raise unsupported("a Pages, Numbers or Keynote file", "Export it as PDF or for Office.")
    raise unsupported("an archive", UNPACK_HINT)


def _opendocument_format(package: Package) -> str | None:
    if "mimetype" not in package.names:
        return None
    kind = package.archive.read("mimetype").decode("latin-1").strip().partition("opendocument.")[2]
    return opendocument.FORMATS.get(kind.removesuffix("-template"))
