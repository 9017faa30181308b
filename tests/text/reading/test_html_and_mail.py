from email.message import EmailMessage

import msgforge
import pytest

from groundwell.errors import UnreadableDocumentError
from tests.support.documents import (
    block_at,
    make_mail,
    make_pdf,
    make_zip,
    paragraphs,
    read,
    read_here,
)

PAGE = """<!DOCTYPE html><html><head><meta charset="windows-1251"><style>p {}</style></head>
<body><nav>Home</nav><script>track()</script><!-- draft -->
<h1>План <small>2026</small></h1>
<p>The fee is <del>9,000</del> <b>7,</b>500<sup>1</sup> &amp;
rising<br>slowly.<span style="display: none">unseen</span></p>
<ol start="3"><li><p>Brief</p><li>Launch <img alt="a rocket" src="r.png"></ol>
<h2>Spend</h2>
<table><tr><th>Region<th>Channel<th>Fee
<tr><td rowspan="2">North<td>Search<td>5<tr><td>Radio<td>6</table>
<pre>a\n  b</pre></body></html><p>Postscript</p>"""


def test_a_page_reads_as_a_browser_shows_it():
    document = read(PAGE.encode("cp1251"), "download")
    assert paragraphs(document) == [
        *("План 2026", "The fee is 7,500^1 & rising\nslowly.", "3. Brief", "4. Launch a rocket"),
        *("Spend", "Region | Channel | Fee", "North | Search | 5", "North | Radio | 6"),
        *("a\n  b", "Postscript"),
    ]
    row = block_at(document, "Radio")
    assert (row.headings, row.context) == (("План 2026", "Spend"), "Region | Channel | Fee")


@pytest.mark.parametrize(
    "fragment",
    [
        "<p>One</p><p>Two</p>",
        "One<div>Two</div><div><br></div>",
        "<table><tr><td><h2>One</h2></td><td>Two</td></tr></table>",
    ],
)
def test_an_editors_fragment_in_a_text_column_is_html(fragment):
    assert paragraphs(read(fragment, "Kick-off notes")) == ["One", "Two"]


def test_a_long_page_is_read_whole_in_less_memory_than_its_tree_needs():
    count = 10_000
    items = "".join(f"<div>é<p>Item {n}{'<i></i>' * 60}</p>ü</div>" for n in range(count))
    document = read(f"<html><body><main>{items}</main>", max_read_memory_bytes=100 * 2**20)
    assert document.text.split() == " ".join(f"é Item {n} ü" for n in range(count)).split()


def message(subject, body):
    mail = EmailMessage()
    mail["From"] = "Account lead <lead@agency.example>"
    mail["Subject"] = subject
    mail.set_content(body, charset="iso-8859-1", cte="quoted-printable")
    return mail


def test_mail_reads_its_body_once_and_reads_or_names_each_attachment():
    mail = message("Café renewal", "See the terms.")
    mail.add_alternative("<p>See the <b>terms</b>.</p>", subtype="html")
    mail.add_attachment(make_pdf("Cover", "Fee of 7,500"), "application", "pdf", filename="a.pdf")
    mail.add_attachment(b"\x89PNG\r\n\x1a\n", "image", "png", filename="chart.png")
    mail.add_attachment(message("Earlier", "Déjà sent."))

    document = read(mail.as_bytes(), "message")
    assert paragraphs(document)[:3] == [
        *("Café renewal", "From: Account lead <lead@agency.example>", "See the terms.")
    ]
    assert document.text.count("See the terms") == 1
    fee = block_at(document, "Fee of 7,500")
    assert (fee.headings, fee.page) == (("Café renewal", "Attachment: a.pdf"), 2)
    assert block_at(document, "Déjà sent.").headings == ("Café renewal", "Earlier")
    assert "“chart.png” was not read: The file is an image" in document.note


@pytest.mark.parametrize(
    "encode", [str, str.encode, lambda text: text.replace("\n", "").encode("cp1252")]
)
def test_mail_with_raw_accents_and_a_broken_address(encode):
    body = "Très bien, nous sommes déjà prêts."
    text = f"From: Léad <@>\r\nSubject: Café\r\n\r\n{body}\r\n"
    assert paragraphs(read(encode(text), "a.eml")) == ["Café", "From: Léad <@>", body]


def test_each_message_of_a_mailbox_is_a_section():
    divider = b"From lead@agency.example Thu Jan  1 00:00:00 2026\n"
    box = b"".join(divider + message(s, f"About {s}.").as_bytes() for s in ("fees", "dates"))
    assert block_at(read(box), "About dates").headings == ("dates",)


def test_a_soft_line_break_loses_nothing_in_mail_with_old_mac_line_ends():
    body = "A long line that is divided for transport. " * 3 + "The end."
    assert body in read_here(message("Fees", body).as_bytes().replace(b"\n", b"\r")).text


OFFER = "We can offer the retainer at 5,000 a month."


@pytest.mark.parametrize(
    ("subtype", "body"),
    [
        ("plain", f"Agreed.\n\nOn 2 March, Lead wrote:\n> {OFFER}\n>\n> > Any offer?"),
        (
            "html",
            f"<p>Agreed.</p><div>On 2 March, Lead wrote:</div><blockquote><p>{OFFER}</p>"
            "<div>On 1 March, Buyer wrote:</div><blockquote>Any offer?</blockquote></blockquote>",
        ),
        (
            "plain",
            f"Agreed.\n\nFrom: Lead\nSent: 2 March\nTo: Buyer\nSubject: Offer\n\n{OFFER}\n\n"
            "From: Buyer\nSent: 1 March\nTo: Lead\n\nAny offer?",
        ),
    ],
    ids=["marks", "blockquote", "copied headers"],
)
def test_each_quoted_message_is_a_section(subtype, body):
    document = read_here(make_mail("Re: Offer", body, subtype))
    sections = [block_at(document, words).headings[1:] for words in ("Agreed", OFFER, "Any offer")]
    assert sections == [(), ("Quoted message 1",), ("Quoted message 2",)]


def test_an_outlook_message_reads_as_mail_does():
    source = msgforge.Message(
        "Café renewal",
        text_body="Déjà agreed.",
        sender=("lead@agency.example", "Lead"),
        to=[("buyer@client.example", "Buyer")],
        bcc=["hidden@agency.example"],
    )
    source.attach_bytes("terms.pdf", make_pdf("Fee of 7,500"))
    assert paragraphs(read(source.as_bytes())) == [
        "Café renewal",
        'From: "Lead" <lead@agency.example>\nTo: Buyer <buyer@client.example>',
        *("Déjà agreed.", "Attachment: terms.pdf", "Fee of 7,500"),
    ]


def make_epub(**extra):
    items = "".join(
        f'<item id="{name}" href="{name}.xhtml" media-type="application/xhtml+xml"/>'
        for name in "ab"
    )
    package = (
        '<package xmlns="http://www.idpf.org/2007/opf" version="3.0">'
        '<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>Handbook</dc:title>'
        f"</metadata><manifest>{items}</manifest>"
        '<spine><itemref idref="b"/><itemref idref="a"/></spine></package>'
    )
    container = (
        '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles><rootfile '
        'full-path="book.opf" media-type="application/oebps-package+xml"/></rootfiles></container>'
    )
    page = "<html><head><title/></head><body><h1>{}</h1><p>{}</p></body></html>"
    members = {"mimetype": "application/epub+zip", "META-INF/container.xml": container}
    chapters = {"a.xhtml": page.format("Fees", "Monthly"), "b.xhtml": page.format("Café", "Open")}
    named = {f"META-INF/{name}.xml": content for name, content in extra.items()}
    return make_zip(members | {"book.opf": package} | chapters | named)


def test_a_book_is_read_in_the_order_of_its_chapters():
    document = read(make_epub())
    assert paragraphs(document) == ["Handbook", "Café", "Open", "Fees", "Monthly"]
    assert (document.format, document.blocks[-1].headings) == ("epub", ("Fees",))


def test_a_book_with_drm_is_refused():
    with pytest.raises(UnreadableDocumentError, match="DRM"):
        read_here(make_epub(encryption='<list><CipherReference URI="a.xhtml"/></list>'))
