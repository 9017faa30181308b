"""Text that is not valid UTF-8.

chardet tells scripts apart well, but a short Western text gives it too little to go on: it reads
`à la carte` as Cyrillic. So Latin encodings are first tried against their languages' alphabets.
"""

import codecs
import re
from contextlib import suppress

# In order of preference. Most texts that fit two of them read the same in both.
_LATIN = (
    (
        "cp1252",
        (
            "àâæçéèêëîïôœùûüÿ",  # French
            "äöüßé",  # German
            "áéíóúüñ",  # Spanish
            "áàâãçéêíóôõúü",  # Portuguese
            "àèéìíîïòóùúüç",  # Italian, Catalan
            "åäöæøéü",  # Nordic
            "áðéíóúýþæöø",  # Icelandic, Faroese
            "äõöüšž",  # Estonian
        ),
    ),
    ("cp1250", ("ąćęłńóśźż", "áäčďéěíĺľňóôŕřšťúůýž", "áéíóöőúüű", "čćđšž", "ăâîşţ")),
    ("iso8859_2", ("ąćęłńóśźż", "áäčďéěíĺľňóôŕřšťúůýž")),
    ("cp1254", ("âçğıİîöşûü",)),
    ("cp1257", ("ąčęėįšųūž", "āčēģīķļņšūž")),
)
_COMMON = (
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258"),
    *("iso8859-2", "iso8859-5", "iso8859-7", "iso8859-15", "koi8-r", "koi8-u", "mac-roman"),
    *("cp850", "cp866", "cp874", "cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
_SAMPLE = 50_000
_DECLARATION = re.compile(rb"(?:charset|coding)[ \t]*[=:][ \t]*[\"']?([\w-]{3,20})")
_EVIDENCE = re.compile(rb"[^\n\x80-\xff]{0,20}+[\x80-\xff][^\n]{0,200}")
# Signs of a wrong guess: an unassigned byte, a symbol inside a word, a capital after a small
# letter, a long run of accented letters or of symbols.
_GARBLED = re.compile(
    r"[\ufffd\x80-\x9f¤¦¨¬¯¸ˆ˜ƒˇ˘˛˝]|[^\W\d_][¡-¬°±³¶¹-¿‚„†‡‰‹›][a-z]|[a-zß-ÿ][À-ÖØ-ÞŠŽŒŸ]"
    r"|[À-ž]{5}|[¡-¿×÷][À-ž][¡-ž]|[À-ž][¡-¨ª¬¯-´¶-º¼-¿×÷]|[¡-ª¬-º¼-¿]{3}|[‚ƒ„†‡‰‹][¡-ž]"
)
_WORD = re.compile(r"[^\W\d_ªº²³¹¼½¾µ]+")
_ESCAPED_BYTES = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)
}


def decode_legacy(data: bytes, declared: str | None) -> str:
    if (mended := _mend_utf8(data)) is not None:
        return mended
    if not declared and (declaration := _DECLARATION.search(data[:1024])):
        declared = declaration[1].decode()
    if declared:
        with suppress(LookupError, ValueError):
            if encoding := _as_written(declared):
                return data.decode(encoding)
    evidence = _evidence(data)
    return data.decode(_latin_encoding(evidence) or _detected_encoding(evidence), "replace")


def _mend_utf8(data: bytes) -> str | None:
    """UTF-8 that was cut short, or into which a few Windows-1252 bytes were pasted."""
    valid = data.decode("utf-8", "ignore")
    sequences = len(valid) - len(valid.encode("ascii", "ignore"))
    strays = len(data) - len(valid.encode())
    # Legacy CJK text forms valid sequences by chance, but leaves more strays than that.
    if sequences < 2 * strays:
        return None
    return data.decode("utf-8", "surrogateescape").translate(_ESCAPED_BYTES)


def _as_written(label: str) -> str | None:
    """The encoding that programs really use under this label."""
    name = codecs.lookup(label).name
    if name.startswith("utf") or "escape" in name or name in {"idna", "punycode"}:
        return None
    wider = {"iso8859-1": "cp1252", "shift_jis": "cp932", "gb2312": "gb18030", "euc_kr": "cp949"}
    return wider.get(name, name)


def _evidence(data: bytes) -> bytes:
    """The stretches that are not ASCII, wherever in the file they are."""
    found = bytearray()
    for line in data.splitlines():
        if not line.isascii() and (stretch := _EVIDENCE.search(line)):
            # Cut at a byte that cannot be half of a two-byte character.
            whole = re.match(rb".*[\x00-\x2f]", stretch[0]) if stretch.end() < len(line) else None
            found += (whole[0] if whole else line[stretch.start() :][:_SAMPLE]) + b"\n"
            if len(found) > _SAMPLE:
                break
    return bytes(found)


def _latin_encoding(evidence: bytes) -> str | None:
    for encoding, alphabets in _LATIN:
        text = evidence.decode(encoding, "replace")
        words = [word for word in _WORD.findall(text) if not word.isascii()]
        # Another script shows as whole words without one ASCII letter.
        foreign = sum(len(word) > 2 and not word.encode("ascii", "ignore") for word in words)
        if foreign + len(_GARBLED.findall(text)) > len(words) // 50:
            continue
        letters = [letter for word in words for letter in word if not letter.isascii()]
        for alphabet in alphabets:
            known = alphabet + alphabet.upper()
            if sum(letter not in known for letter in letters) <= len(letters) // 50:
                return encoding
    return None


def _detected_encoding(evidence: bytes) -> str:
    import chardet

    guess = chardet.detect(evidence, include_encodings=_COMMON, compat_names=False)
    return guess["encoding"] or "cp1252"
