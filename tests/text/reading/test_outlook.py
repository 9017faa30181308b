"""Outlook's items and invitations."""

import struct
from datetime import UTC, datetime
from email.message import EmailMessage

import pytest

from tests.support.documents import block_at, make_ole, paragraphs, read_here

SUBJECT, BODY, CODE_PAGE, TIME = 0x0037, 0x1000, 0x3FFD, 0x0040


def item(strings, numbers=(), head=32, encoding=None):
    """Strings by id, and numbers as their type, id and value."""
    kind = "001E" if encoding else "001F"
    values = b"".join(struct.pack("<HH4xQ", *number) for number in numbers)
    return {"__properties_version1.0": bytes(head) + values} | {
        f"__substg1.0_{key:04X}{kind}": text.encode(encoding or "utf-16-le")
        for key, text in strings.items()
    }


@pytest.mark.parametrize(
    ("page", "encoding", "words"),
    [
        (950, "cp950", "訂單確認：十二個櫥櫃"),
        (932, "cp932", "注文①の確認"),
        (874, "cp874", "ยืนยันคำสั่งซื้อ"),
        (20866, "koi8-r", "Заказ принят"),
        (0, "cp1251", "Подтверждаем заказ на двенадцать шкафов из ореха"),
    ],
)
def test_an_old_message_is_read_in_its_code_page(page, encoding, words):
    members = item({SUBJECT: words, BODY: words}, [(3, CODE_PAGE, page)], encoding=encoding)
    assert paragraphs(read_here(make_ole(members))) == [words, words]


def test_an_appointment_has_its_times_and_place():
    def at(hour):
        time = datetime(2026, 3, 2, hour, 30, tzinfo=UTC) - datetime(1601, 1, 1, tzinfo=UTC)
        return int(time.total_seconds()) * 10**7

    names = b"".join(
        struct.pack("<IHH", name, 6, index) for index, name in enumerate([0x8208, 0x820E, 0x820D])
    )
    members = item(
        {SUBJECT: "Fitting", 0x8000: "Showroom"}, [(TIME, 0x8002, at(9)), (TIME, 0x8001, at(10))]
    )
    members["__nameid_version1.0"] = {"__substg1.0_00030102": names}
    assert paragraphs(read_here(make_ole(members))) == [
        "Fitting",
        "Start: 2026-03-02 09:30 UTC\nEnd: 2026-03-02 10:30 UTC\nLocation: Showroom",
    ]


def test_an_attached_item_is_read():
    attached = {"__substg1.0_3701000D": item({SUBJECT: "Order", BODY: "Twelve."}, head=24)}
    members = item({SUBJECT: "Fwd"}) | {
        "__attach_version1.0_#00000000": item({}, head=8) | attached
    }
    assert block_at(read_here(make_ole(members)), "Twelve.").headings == ("Fwd", "Order")


def test_an_invitation_has_the_times_of_its_calendar_version():
    mail = EmailMessage()
    mail["Subject"] = "Fitting"
    mail.set_content("Please come.")
    mail.add_alternative(
        "BEGIN:VCALENDAR\nBEGIN:STANDARD\nDTSTART:16010101T030000\nEND:STANDARD\nBEGIN:VEVENT\n"
        'DTSTART;TZID="(UTC+01:00) Paris":20260302T093000\nDTEND:20260302T093000Z\n'
        "LOCATION:Showroom\\, first\n  floor\nEND:VEVENT\nEND:VCALENDAR\n",
        "calendar",
    )
    assert paragraphs(read_here(mail.as_bytes()))[1:] == [
        "Please come.",
        "Start: 2026-03-02 09:30 (UTC+01:00) Paris\nEnd: 2026-03-02 09:30 UTC\n"
        "Location: Showroom, first floor",
    ]
