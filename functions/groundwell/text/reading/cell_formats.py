"""A spreadsheet cell's value as its number format displays it.

Dates are the exception. Their display depends on the viewer's country, so all are ISO 8601, apart
from formats that spell the month, which mean the same everywhere.
"""

import calendar
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

# Excel's built-in formats with these ids are East Asian dates and times. Files omit their patterns.
EAST_ASIAN_DATES = dict.fromkeys((*range(27, 37), *range(50, 59)), "yyyy-mm-dd")
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|[0#?.][0#?,.]*|[dD]+|[mM]+|[yY]+|.')
_CURRENCY = re.compile(r"\[\$([^\]-]*)")
# Matches scientific, fraction, text and conditional formats, for which the plain number is shown.
_UNSUPPORTED = re.compile(r"[Ee/@]|\[[<>=]")
_MARGIN_CODE = re.compile(r'&("[^"]*"|K.{6}|\d+|.)')
# What each code in a header becomes. L, C and R begin its left, middle and right parts.
_MARGIN_CODE_TEXT = {"&": "&", "L": "\n", "C": "\n", "R": "\n"}
_WIDE = Context(prec=400, rounding=ROUND_HALF_UP)


@dataclass(frozen=True, slots=True)
class _Pattern:
    prefix: str
    suffix: str
    scale: int
    """The power of ten for a percentage, or for commas that stand for thousands."""
    precision: Decimal
    is_grouped: bool
    fewest_units: int
    fewest_decimals: int


def display(value: object, number_format: str | None) -> str:
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            return show_number(value, number_format or "General")
        case datetime():
            clock = "" if value.time() == time() else f" {_clock(value.time())}"
            return _date(value, number_format or "") + clock
        case time():
            return _clock(value)
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case _:
            return str(value)


def show_date(days: float, number_format: str, *, from_1904: bool) -> str:
    epoch = MAC_EPOCH if from_1904 else WINDOWS_EPOCH
    try:
        return display(from_excel(days, epoch, is_timedelta_format(number_format)), number_format)
    except (OverflowError, ValueError):
        return display(days, None)


def _clock(value: time) -> str:
    return value.isoformat("seconds" if value.second else "minutes")


def _date(value: date, number_format: str) -> str:
    tokens = _TOKEN.findall(number_format.partition(";")[0])
    if not any(token.lower().startswith("mmm") for token in tokens) or ":" in tokens:
        return f"{value.year:04}-{value.month:02}-{value.day:02}"
    fields = {
        "d": str(value.day),
        "dd": f"{value.day:02}",
        "ddd": calendar.day_abbr[value.weekday()],
        "dddd": calendar.day_name[value.weekday()],
        "mmm": calendar.month_abbr[value.month],
        "mmmm": calendar.month_name[value.month],
        "yy": f"{value.year % 100:02}",
        "yyyy": str(value.year),
    }
    return "".join(fields.get(token.lower()) or _literal(token) for token in tokens)


def show_number(value: float, number_format: str) -> str:
    plain = str(value) if isinstance(value, int) else f"{value:.15g}"
    patterns = _patterns(number_format)
    if not patterns or plain.endswith(("inf", "nan")):
        return plain
    own_sign = value < 0 and len(patterns) > 1
    pattern = patterns[1] if own_sign else patterns[0]
    scaled = abs(Decimal(plain)).scaleb(pattern.scale)
    rounded = scaled.quantize(pattern.precision, context=_WIDE)
    units, _, decimals = format(rounded, ",f" if pattern.is_grouped else "f").partition(".")
    decimals = decimals.rstrip("0").ljust(pattern.fewest_decimals, "0")
    digits = units.zfill(pattern.fewest_units) + (f".{decimals}" if decimals else "")
    shown = f"{pattern.prefix}{digits}{pattern.suffix}".strip()
    # Add a minus sign unless the format shows one. `0;[Red]0` marks negatives only by colour, which
    # text loses.
    shows_sign = own_sign and any(sign in pattern.prefix + pattern.suffix for sign in "-(−")
    return f"-{shown}" if value < 0 and not shows_sign else shown


@lru_cache(maxsize=1024)
def _patterns(number_format: str) -> tuple[_Pattern, ...]:
    """The patterns for positive and negative numbers; none if the plain number should be shown."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    patterns = []
    for tokens in sections[:2]:
        places = [index for index, token in enumerate(tokens) if re.match(r"\.?[0#?]", token)]
        if len(places) != 1 or any(_UNSUPPORTED.match(token) for token in tokens):
            break
        patterns.append(_pattern(tokens, places[0]))
    return tuple(patterns)


def _pattern(tokens: list[str], place: int) -> _Pattern:
    digits = tokens[place].rstrip(",")
    whole, _, fraction = digits.partition(".")
    return _Pattern(
        prefix="".join(map(_literal, tokens[:place])),
        suffix="".join(map(_literal, tokens[place + 1 :])),
        scale=2 * ("%" in tokens) - 3 * (len(tokens[place]) - len(digits)),
        precision=Decimal(1).scaleb(-min(len(fraction), 30)),
        is_grouped="," in whole,
        fewest_units=whole.count("0"),
        fewest_decimals=fraction.count("0"),
    )


def _literal(token: str) -> str:
    if token.startswith("["):
        currency = _CURRENCY.match(token)
        return currency[1] if currency else ""
    if token.startswith(("_", "*")):  # Padding.
        return ""
    return token[1:] if token.startswith("\\") else token.strip('"')


def margin_lines(margins: Iterable[str]) -> Iterator[str]:
    """The words of Excel's headers and footers, without their codes for fonts and fields."""
    for margin in margins:
        plain = _MARGIN_CODE.sub(lambda code: _MARGIN_CODE_TEXT.get(code[1], ""), margin)
        yield from plain.splitlines()
