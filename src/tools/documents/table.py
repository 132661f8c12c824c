"""A table as the model reads it, from a CSV file or a sheet.

Every value stays as it was typed. But the model sees one page, tidied, and then runs a program on the file itself. So a
remark names each trap, which is whatever would give that program a wrong total with no error.
"""

import collections
import csv
import io
import itertools
import math
import re

from spellings import amount_of, has_figure, quoted, spellings_in

# The number is the file's own, from 1. The cells are trimmed, and the empty ones at the end are gone.
Row = collections.namedtuple("Row", "number cells saved")

SAMPLE_ROWS = 200
MAX_ROWS_ABOVE = 30
MAX_HEADER_ROWS = 3
MAX_NAMED = 5
MAX_SUMMED_ROWS, MAX_SUMMED_COLUMNS = 10_000, 50
YEAR = re.compile(r"(19|20)\d\d")
TOTAL = re.compile(
    r"(grand |sub-?)?(total[et]?|totaal|sum|summe|suma|gesamt\w*|razem|celkem|toplam|итого?|всего|разом|[合総总小][計计]|합계)\b",
    re.IGNORECASE,
)


def filled(row):
    return len(row.cells) - row.cells.count("")


def has_figures(row):
    return any(map(has_figure, row.cells))


def some_of(names):
    more = len(names) - MAX_NAMED
    return ", ".join(names[:MAX_NAMED]) + (f" and {more} more" if more > 0 else "")


def has_only_years(row):
    figures = list(filter(has_figure, row.cells))
    return len(figures) > 1 and all(map(YEAR.fullmatch, figures))


def breadth(row):
    """The corner above a column of labels is often empty, and counts."""
    return filled(row) + (not row.cells[0])


def find_header(top, width):
    """The index of the row that names the columns, or None. `width` is how many cells a full row of data has."""
    is_past_data = False
    for index, (row, following) in enumerate(zip(top, [*top[1:], top[-1]])):
        is_names = not has_figures(row) or (has_only_years(row) and not has_only_years(following))
        # Above a narrow table, an export's details look like data. An empty row parts them from it.
        is_after_gap = index > 0 and row.number > top[index - 1].number + 1
        if is_names and breadth(row) >= width and (is_after_gap or not is_past_data):
            return index
        is_past_data |= filled(row) >= width

    # Some columns have no name, or none has.
    above = itertools.takewhile(lambda row: not has_figures(row), top)
    return next((index for index, row in enumerate(above) if filled(row) > width / 2), None)


def find_start(rows):
    """Gives the index of the header, or None, and that of the first row of data."""
    counts = collections.Counter(map(filled, rows[:SAMPLE_ROWS]))
    width = max([count for count, times in counts.items() if times > 1] or counts)
    header = find_header(rows[:MAX_ROWS_ABOVE], width)
    if header is None:
        return None, next(index for index, row in enumerate(rows) if filled(row) > width / 2)
    below = enumerate(rows[header + 1 : header + 1 + MAX_HEADER_ROWS], header + 1)
    return header, next((index for index, row in below if has_figures(row)), header + 1)


def traps_of_header(header, below, data):
    if header.number > 1:
        yield f"The header is in row {header.number}."
    for row in below:
        yield f"Row {row.number} may hold units or more of the header, and not data."
    # Given a row that is longer than the header, pandas stops or moves every value one column along.
    longer = next((row for row in data if len(row.saved) > len(header.saved)), None)
    if longer:
        yield f"Row {longer.number} has {len(longer.saved)} cells, empty ones included, and the header has {len(header.saved)}."


def traps_of_spaces(rows):
    padded = ((row, cell) for row in rows for cell in row.saved if cell != cell.strip() != "")
    for row, cell in itertools.islice(padded, 1):
        yield f"Some cells have spaces around them that are not shown, as {quoted(cell)} in row {row.number}."


def label_of(row):
    return next(filter(None, row.cells))


def sums_up(last, others):
    """Whether some cell of `last` is the sum of its column. That finds a total in any language."""
    for index, total in enumerate(map(amount_of, last.cells[:MAX_SUMMED_COLUMNS])):
        amounts = [amount_of(row.cells[index]) for row in others if index < len(row.cells)] if total else []
        if len(amounts) - amounts.count(0) > 2 and math.isclose(sum(amounts), total, abs_tol=0.005):
            return True
    return False


def find_totals(data):
    """The rows that are likely no data: totals by their label, and a last row that is a sum or is emptier than all."""
    totals = [row for row in data if TOTAL.match(label_of(row))]
    # Then the word is a name, or a kind of row.
    if len(totals) > len(data) / 2:
        totals = []
    if len(data) < 3 or data[-1] in totals:
        return totals
    *others, last = data
    is_apart = filled(last) < min(map(filled, others)) or (len(others) <= MAX_SUMMED_ROWS and sums_up(last, others))
    return [*totals, last] if is_apart else totals


def traps_of_totals(totals):
    places = some_of([f"{row.number} ({quoted(label_of(row))})" for row in totals])
    if totals:
        yield f"Rows {places} may be totals or notes." if len(totals) > 1 else f"Row {places} may be a total or a note."


def traps_of_values(names, data):
    """One sentence for each spelling, however many columns have it."""
    rows_by_column = collections.defaultdict(list)
    for row in data:
        for index in itertools.compress(itertools.count(), row.cells):
            rows_by_column[index].append(row)

    columns, examples = collections.defaultdict(list), {}
    for index, rows in sorted(rows_by_column.items()):
        name = names[index] if index < len(names) else ""
        cells = [row.cells[index] for row in rows]
        for spelling, place in spellings_in(name, cells).items():
            columns[spelling].append(quoted(name) if name else str(index + 1))
            examples.setdefault(spelling, f"{quoted(cells[place])} in row {rows[place].number}")
    for spelling, named in columns.items():
        subject = f"Columns {some_of(named)} have" if len(named) > 1 else f"Column {named[0]} has"
        yield f"{subject} {spelling}, as {examples[spelling]}."


def traps_in(rows):
    header, start = find_start(rows)
    data = rows[start:]
    totals = find_totals(data)
    apart = {row.number for row in totals}

    if header is None:
        yield f"The table starts in row {data[0].number}, which has numbers or dates, and so may be data and not a header."
    else:
        yield from traps_of_header(rows[header], rows[header + 1 : start], data)
    yield from traps_of_totals(totals)
    yield from traps_of_spaces(rows[header or 0 :])
    names = [] if header is None else rows[header].cells
    yield from traps_of_values(names, [row for row in data if row.number not in apart])


def tidied(number, saved):
    # A cell that needs no trimming keeps its type, and a row that needs none takes no more memory.
    cells = [cell if len(trimmed := cell.strip()) == len(cell) else trimmed for cell in saved]
    while cells and not cells[-1]:
        cells.pop()
    return Row(number, saved if cells == saved else cells, saved)


def shown(numbered_rows, known_traps=()):
    """As CSV, without empty rows, the empty columns before the table, or the empty cells that end a row."""
    rows = [row for row in itertools.starmap(tidied, numbered_rows) if row.cells]
    if not rows:
        return ""
    written = io.StringIO()
    traps = [*known_traps, *traps_in(rows)]
    if traps:
        written.write(f"[Before you compute with it: {' '.join(traps)}]\n")
    indent = min(next(index for index, cell in enumerate(row.cells) if cell) for row in rows)
    csv.writer(written, lineterminator="\n").writerows(row.cells[indent:] for row in rows)
    return written.getvalue().rstrip("\n")
