"""read_workbook FILE: each sheet of an XLSX, XLSB, XLS or ODS workbook as CSV, by Calamine."""

import datetime
import io
import posixpath
import re
import zipfile
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum
from reader import PASSWORD, Unreadable, run
from spellings import PLAIN, Stored, StoredAsText
from table import shown

NOT_CALCULATED = "#NOT-CALCULATED"
LEFT_OUT = {"charts": "xl/charts/|Object", "pictures": "xl/media/|Pictures/", "comments": "xl/(threaded)?[cC]omments"}
SIGNS = {
    (r"xl/drawings/[^/]+\.xml", rb"<a:t>"): "Its text boxes are left out.",
    (r"xl/(styles|sharedStrings)\.xml", rb'<strike(?! val="(0|false)")'): "Some cells may be struck out, which does not show here.",
    (r"xl/worksheets/[^/]+\.xml", rb' hidden="(1|true)"'): "Some of these rows or columns are hidden.",
}

# Calamine gives these two kinds of cell as empty. A formula whose result is an empty text has the type `str`.
CELL = rb'<(?:\w+:)?c (?=[^>]*\br="([A-Z]+)(\d+)")'
ERROR = re.compile(CELL + rb'[^>]*\bt="e"[^>]*>(?:(?!</(?:\w+:)?c>).)*?v>(#[^<]*)<', re.DOTALL)
UNCALCULATED = re.compile(CELL + rb'(?![^>]*\bt="(?:str|e)")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>()')


def text_of(cell):
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, (int, float)):
        # Excel keeps 15 digits.
        return Stored(f"{cell:.15g}")
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(cell, str) and PLAIN.fullmatch(cell):
        return StoredAsText(cell)
    return str(cell).replace("\r\n", "\n")


def parts_of_sheets(package):
    """Where each sheet of an XLSX file is, by its name."""
    links = ElementTree.fromstring(package.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): posixpath.join("/xl", link.get("Target")).lstrip("/") for link in links}
    return {
        sheet.get("name"): targets.get(value)
        for sheet in ElementTree.fromstring(package.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def faults_in(xml):
    """Gives the row, the column and the text of each cell that has no value."""
    patterns = [pattern for pattern, sign in [(ERROR, b't="e"'), (UNCALCULATED, b"<f")] if sign in xml]
    for letters, row, text in (found.groups() for pattern in patterns for found in pattern.finditer(xml)):
        column = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
        yield int(row) - 1, column - 1, text.decode() or NOT_CALCULATED


def as_csv(sheet, faults):
    # One stray cell far down makes a million empty rows. Each row starts at the first column that is in use.
    margin = [""] * (sheet.start or (0, 0))[1]
    rows = {
        index: margin + [text_of(cell) for cell in row]
        for index, row in enumerate(sheet.iter_rows() if sheet.start else [])
        if row.count("") < len(row)
    }
    for row, column, text in faults:
        cells = rows.setdefault(row, [])
        cells += [""] * (column + 1 - len(cells))
        cells[column] = text
    return shown((index + 1, cells) for index, cells in sorted(rows.items()))


def remark_on(package, is_xlsx, sheets):
    names = package.namelist() if package else []
    gaps = [what for what, pattern in LEFT_OUT.items() if any(re.match(pattern, name) for name in names)]
    sentences = ["Numbers are as stored, without their formats: 15% is 0.15."]
    if len(sheets) > 1:
        sentences.append(f"Its sheets are {', '.join(sheets)}.")
    if gaps:
        sentences.append(f"Its {' and '.join(gaps)} are left out.")
    for (parts, sign), sentence in SIGNS.items():
        if any(re.search(sign, package.read(name)) for name in names if re.fullmatch(parts, name)):
            sentences.append(sentence)
    if not is_xlsx:
        sentences.append("A cell with an error may read as empty, and only cells are read, hidden ones too.")
    return f"[{' '.join(sentences)}]"


def open_workbook(path):
    """By its content, since its name may lie. Calamine then takes a password for damage."""
    with open(path, "rb") as file:
        content = file.read()
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(content))
    except CalamineError as error:
        if isinstance(error, PasswordError) or "EncryptedPackage".encode("utf-16-le") in content:
            raise Unreadable(PASSWORD) from None
        raise


def read(path):
    workbook = open_workbook(path)
    package = zipfile.ZipFile(path) if zipfile.is_zipfile(path) else None
    names = package.namelist() if package else []
    parts = parts_of_sheets(package) if "xl/workbook.xml" in names else {}
    yield remark_on(package, bool(parts), workbook.sheet_names)

    for sheet in workbook.sheets_metadata:
        yield f"## Sheet {sheet.name}{'' if sheet.visible == SheetVisibleEnum.Visible else ' (hidden)'}"
        if sheet.typ == SheetTypeEnum.ChartSheet:
            yield "[It is a chart.]"
            continue
        faults = faults_in(package.read(parts[sheet.name])) if parts.get(sheet.name) in names else []
        yield as_csv(workbook.get_sheet_by_name(sheet.name), faults) or "[Empty.]"


run("a workbook", read)
