"""read_csv FILE whole|cut: a table with commas, whatever it was saved with. Its text is the standard input, in UTF-8."""

import collections
import csv
import io
import re
import sys

from reader import Unreadable, run
from table import shown

# On a tie the earlier wins: commas are also found inside the numbers of a file that has another separator.
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
SAMPLE_ROWS = 200
# Excel's way to name the separator.
HINT = re.compile(r'"?sep=(.)"?$', re.IGNORECASE)
# A row of our own after the file's last. A quotation mark that is never closed swallows it.
END = "\ufffe"

csv.field_size_limit(2**31 - 1)


def agreement(sample, separator):
    """How many rows `separator` splits into the same number of cells. Titles and totals need not agree."""
    rows = csv.reader(sample, delimiter=separator, skipinitialspace=True)
    return max(collections.Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def separator_of(sample):
    best = max(SEPARATORS, key=lambda separator: agreement(sample, separator))
    return best if agreement(sample, best) else ","


def first_spaced_quote(lines, separator):
    """The number of a line such as `1, "a, b"`. Most readers take that mark for text, and split the cell."""
    spaced = re.compile(rf'(^|{re.escape(separator)}) +"(?!"|{re.escape(separator)}|$)')
    return next((number for number, line in enumerate(lines, 1) if ' "' in line and spaced.search(line)), None)


def read(_path, extent):
    given = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8", errors="replace")
    # Before 3.11, Python's reader stops at a NUL.
    lines = [line.lstrip("\ufeff").replace("\0", "\ufffd") for line in given]
    hint = HINT.match("".join(lines[:1]))
    separator = hint[1] if hint else separator_of(lines[:SAMPLE_ROWS])
    spaced = first_spaced_quote(lines, separator)

    is_cut = extent == "cut"
    *rows, last = csv.reader(lines if is_cut else [*lines, END], delimiter=separator, skipinitialspace=bool(spaced))
    # Where the text was cut, any row may be open, but none takes up most of the lines.
    has_stray_quote = "".join(last).count("\n") > len(lines) / 2 if is_cut else last != [END]
    if has_stray_quote:
        raise Unreadable(f"row {len(rows) + 1} has a stray quotation mark. Read it with raw: true")
    if is_cut and not rows:
        raise Unreadable("its first row is too long. Read it with raw: true")
    if hint:
        rows[0] = []

    traps = [f"Only its first {len(rows)} rows are shown and were checked."] if is_cut else []
    if separator != ",":
        traps.append(f"The file itself has {SEPARATORS.get(separator, separator)} between its cells.")
    if spaced:
        traps.append(f"Spaces before cells are not shown, and one stands before a quoted cell in line {spaced}.")
    yield shown(enumerate(rows, 1), traps)


run("CSV", read)
