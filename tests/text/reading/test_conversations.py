"""Exports of meetings and chats. The people in them are fictional."""

import json

import pytest

from tests.support.documents import block_at, make_docx, make_pdf, read_here, word_paragraph

TURNS = [
    ("Account Lead", 0, "We should move the launch to April."),
    ("Client Buyer", 1, "I can approve a budget of twelve thousand."),
    ("Account Lead", 2, "Then I will book the photographer today."),
    ("Client Buyer", 3, "Please send me the quote first."),
]
EXPECTED = [(who, 60 * minute + 3) for who, minute, _ in TURNS]
FORMS = {
    "teams": "{who}   {m}:03\n{words}\n",
    "older teams": "0:{m}:3.0 --> 0:{m}:8.40\n{who}\n{words}\n",
    "copied from teams": "{who}\n{m} minutes 3 seconds{m}:03\n{who} {m} minutes 3 seconds\n{words}",
    "zoom captions": "[{who}] 00:0{m}:03\n{words}\n",
    "zoom chat": "00:0{m}:03 From {who} to Everyone:\n{words}",
    "meet": "00:0{m}:03\n\n{who}: {words}",
    "meet chat": "00:0{m}:03.000,00:0{m}:06.000\n{who}: {words}\n",
    "no-break spaces": "[00:0{m}:03]\xa0{who}:\xa0{words}",
}
CONTAINERS = {
    "text": str,
    "docx": lambda text: make_docx("".join(map(word_paragraph, text.split("\n")))),
    "pdf": make_pdf,
}


def labels(document):
    blocks = (block_at(document, words) for _, _, words in TURNS)
    return [(block.speaker, block.time) for block in blocks]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("form", FORMS)
def test_each_turn_of_an_export_has_its_speaker_and_time(form, container):
    text = "\n".join(FORMS[form].format(who=who, m=m, words=words) for who, m, words in TURNS)
    assert labels(read_here(CONTAINERS[container](text))) == EXPECTED


def test_a_turn_without_a_time_has_the_last_one_given():
    text = "00:05:00\n" + "\n".join(f"{who}: {words}" for who, _, words in TURNS)
    assert labels(read_here(text)) == [(who, 300) for who, _, _ in TURNS]


def test_an_agenda_is_not_a_transcript():
    agenda = "9:00 Welcome\nMain hall\n10:00 Budget\nRoom two\n12:00 Lunch\nTerrace"
    assert not any(block.speaker for block in read_here(CONTAINERS["docx"](agenda)).blocks)


def timed_words(words, start):
    return [
        {"word": word, "start": start, "end": start + 1, "score": 0.9} for word in words.split()
    ]


SHAPES = {
    "clock times": lambda who, at, words: {
        "sentence": words,
        "speaker_name": who,
        "speaker_id": 0,
        "startTime": f"{at // 60:02}:03",
        "endTime": f"{at // 60:02}:08",
    },
    "seconds": lambda who, at, words: {
        "start": at,
        "end": at + 5,
        "text": f" {words}",
        "speaker": who,
        "words": timed_words(words, at),
    },
    "milliseconds": lambda who, at, words: {
        "start": at * 1000,
        "end": at * 1000 + 5000,
        "text": words,
        "speaker": who,
        "confidence": 0.9,
    },
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_json_list_of_turns_is_a_transcript(shape):
    turns = [SHAPES[shape](who, 60 * minute + 3, words) for who, minute, words in TURNS]
    document = read_here(json.dumps({"segments": turns, "words": timed_words("We should", 3)}))
    assert labels(document) == EXPECTED
    assert document.text == "\n\n".join(f"{who}: {words}" for who, _, words in TURNS)


def test_each_message_of_a_chat_appears_once_and_what_is_left_out_is_named():
    messages = [
        {
            "user": "U01",
            "type": "message",
            "ts": f"{1772618520 + 60 * minute}.000100",
            "text": words,
            "blocks": [{"elements": [{"type": "text", "text": words}]}],
            "user_profile": {"avatar_hash": "g1", "display_name": "nick", "real_name": who},
        }
        for who, minute, words in TURNS
    ]
    document = read_here(json.dumps(messages))
    assert labels(document) == [(who, None) for who, _, _ in TURNS]
    assert document.text.split("\n\n") == [
        f"{who} (2026-03-04 10:0{2 + minute} UTC): {words}" for who, minute, words in TURNS
    ]
    assert "user_profile" in document.note


def test_records_that_resemble_turns_keep_their_other_fields():
    review = {"author": "Buyer", "text": "Fine", "rating": 4, "item": {"title": "Rye loaf"}}
    assert read_here(json.dumps([review])).text == "Buyer: Fine\nrating: 4\nitem.title: Rye loaf"


@pytest.mark.parametrize("name", ["Rene\u0301e", "मीरा"])
def test_a_name_with_combining_marks_is_a_speaker(name):
    text = f"[00:03] {name}: Shall we begin?\n[00:09] Client: Yes."
    assert block_at(read_here(text), "begin").speaker == name
