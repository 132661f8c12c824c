"""How a column spells its numbers or dates, where a program would not take them as a person does."""

import functools
import json
import re

SAMPLE_CELLS = 200
MAX_QUOTED_CHARS = 30
MAX_FIGURE_CHARS = 40

# A currency's sign or a short word, but not the letters of a code such as A12.
BEFORE = r"(?:[A-Z]{0,2}[$€£¥₽₹₴₩₺₪] ?|[A-Z]{3} )"
AFTER = r"(?:\s?(?:[$€£¥₽₹₴₩₺₪%円元원]|°[CF]?)|\s[^\W\d]{1,4}\.?)"
NUMBER = re.compile(
    rf"[-+−–(]?(?P<before>{BEFORE})?[-−(]?"
    r"(?P<digits>\d{1,3}(?:[.,'’\s]\d\d)*(?:[.,'’\s]\d{3})+(?:[.,．]\d+)?|\d*[.,．]?\d+)(?:[eE][-+]?\d+)?"
    rf"[-)]?(?P<after>{AFTER})?\)?"
)
PLAIN = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.([0-9]{1,2}|[0-9]{4,}))?")
DECIMALS = re.compile(r"(.*?)(?:[.,](\d\d?))?")
NEGATIVE = re.compile("[-−–(]")
DATE = re.compile(r"(\d\d?)([./-])(\d\d?)\2(?:\d{4}|\d\d)(?:,? \d\d?:.*)?")
CLEAR_DATE = re.compile(r"\d{4}([./-])\d\d?\1\d\d?(?:[ T].*)?|(?:\d\d?[ -][^\W\d]{3,9}\.?[ -]|[^\W\d]{3,9} \d\d?, )\d\d(?:\d\d)?")
NAME_OF_DATES = re.compile(r"\b(date|datum|data|fecha|day|дата|день)\b|_date|date_|日付|日期|날짜", re.IGNORECASE)
# From 1954 to 2064.
DAY_COUNT = re.compile(r"[2-5]\d{4}(\.\d+)?")

# A million numbers have few shapes, so each shape is looked at once.
TO_SHAPE = str.maketrans("23456789", "1" * 8)

DECIMAL_COMMA = "a decimal comma"
DECIMAL_POINT = "a decimal point"
GROUPING_COMMAS = "commas between thousands"
GROUPING_POINTS = "points between thousands"
UNCLEAR_COMMA = "a comma that may mark either thousands or decimals"
UNCLEAR_POINT = "a point that may mark either thousands or decimals"
CODES = "codes that would lose digits if read as numbers"

# The first that fits a number's digits says what its last mark is.
MARKS = [
    (UNCLEAR_COMMA, re.compile(r"[1-9]\d{0,2},\d{3}")),
    (UNCLEAR_POINT, re.compile(r"[1-9]\d{0,2}\.\d{3}")),
    (DECIMAL_COMMA, re.compile(r"[^,]*,\d+")),
    (DECIMAL_POINT, re.compile(r"[^.]*\.\d+")),
]
SIGNS = {
    GROUPING_COMMAS: re.compile(r"\d,\d{2,3}[,.]\d"),
    GROUPING_POINTS: re.compile(r"\d\.\d{3}[,.]\d"),
    "spaces between thousands": re.compile(r"\d \d"),
    "no-break spaces between thousands": re.compile(r"\d[^\S ]\d"),
    "apostrophes between thousands": re.compile(r"\d['’]\d"),
    "a minus sign that is not ASCII": re.compile("[−–]"),
    "negative numbers in brackets": re.compile(r"\(.*\)"),
    "the minus sign after the number": re.compile(r"\d-"),
    "digits that are not ASCII": re.compile(r"(?![0-9])\d"),
    CODES: re.compile(r"^(0\d+|\d{16,})$"),
}


class Stored(str):
    """The text of a workbook's number, which nobody spelt."""

    __slots__ = ()


class StoredAsText(str):
    """A workbook's text that looks like a number. Formulas leave it out of a sum."""

    __slots__ = ()


def quoted(cell):
    return json.dumps(cell[:MAX_QUOTED_CHARS] + "…" * (len(cell) > MAX_QUOTED_CHARS), ensure_ascii=False)


def as_number(cell):
    return len(cell) <= MAX_FIGURE_CHARS and NUMBER.fullmatch(cell)


def is_date(cell):
    return bool(DATE.fullmatch(cell) or CLEAR_DATE.fullmatch(cell))


def has_figure(cell):
    return bool(as_number(cell)) or is_date(cell)


@functools.lru_cache(maxsize=10_000)
def spellings_of(shape):
    number = as_number(shape)
    if not number:
        return ["text among the numbers"]
    mark = next(([name] for name, pattern in MARKS if pattern.fullmatch(number["digits"])), [])
    unit = ["a unit or a currency beside the number"] if number["before"] or number["after"] else []
    return mark + [name for name, pattern in SIGNS.items() if pattern.search(shape)] + unit


def of_numbers(cells):
    found = {}
    for place, cell in enumerate(cells):
        if type(cell) is StoredAsText:
            found.setdefault("numbers stored as text", place)
        if type(cell) is not Stored:
            for spelling in spellings_of(cell.translate(TO_SHAPE)):
                found.setdefault(spelling, place)

    # One value such as 1,5 settles what 1,200 means in its column.
    commas_group = DECIMAL_POINT in found or GROUPING_COMMAS in found
    points_group = DECIMAL_COMMA in found or GROUPING_POINTS in found
    if commas_group != points_group:
        for unclear, meaning in [
            (UNCLEAR_COMMA, GROUPING_COMMAS if commas_group else DECIMAL_COMMA),
            (UNCLEAR_POINT, DECIMAL_POINT if commas_group else GROUPING_POINTS),
        ]:
            if unclear in found:
                found.setdefault(meaning, found.pop(unclear))
    if DECIMAL_COMMA not in found:
        found.pop(DECIMAL_POINT, None)
    return found


def of_dates(cells):
    found, unclear = {}, {}
    for place, cell in enumerate(cells):
        date = DATE.fullmatch(cell)
        if not date:
            if not CLEAR_DATE.fullmatch(cell):
                found.setdefault("something else among the dates", place)
        elif int(date[3]) > 12:
            found.setdefault("dates with the month first", place)
        # Nobody who parts a date with points puts the month first, though pandas does.
        elif int(date[1]) > 12 or date[2] == ".":
            found.setdefault("dates with the day first", place)
        else:
            unclear.setdefault("dates that do not show whether the day or the month is first", place)
    is_settled = any(spelling.startswith("dates with") for spelling in found)
    return found if is_settled else {**unclear, **found}


def spellings_in(name, cells):
    """Each spelling that the column of this name has, with the index of its first example. No cell is empty."""
    sample = cells[:SAMPLE_CELLS]
    if NAME_OF_DATES.search(name) and all(map(DAY_COUNT.fullmatch, sample)):
        return {"what may be dates as a spreadsheet's count of days since 1899-12-30": 0}
    if sum(map(is_date, sample)) >= len(sample) / 2:
        return of_dates(cells)
    if sum(1 for cell in sample if as_number(cell)) > len(sample) / 2:
        return of_numbers(cells)
    return {}


def amount_of(cell):
    """Or 0. It is good enough to spot a sum, and is never shown."""
    if type(cell) is Stored or PLAIN.fullmatch(cell):
        return float(cell)
    number = as_number(cell)
    if not number:
        return 0
    whole, fraction = DECIMALS.fullmatch(number["digits"]).groups("0")
    amount = float(f"0{''.join(filter(str.isdecimal, whole))}.{fraction}")
    return -amount if NEGATIVE.search(cell) else amount
