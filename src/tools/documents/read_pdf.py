"""read_pdf FILE FIRST_PAGE whole|part: each page's text as it is laid out, by Poppler, or by OCR where it is a scan."""

import logging
import re
import textwrap
import time

from ocr import recognise_page
from reader import Unreadable, assure_page, call, count_pages, printed_by, run

# A scan may carry a stamp or a few lines as text. Its picture covers most of a page.
SCAN_CHARS = 400
SCAN_SQUARE_INCHES = 30
# No further slow page is begun after this, so that a long scan ends well within the reader's time limit.
SLOW_SECS = 20
BY_OCR = "[Read by OCR, which makes mistakes.]"
# What the readers give for a shape whose font names no letter. A private one that stands alone is a bullet.
NO_LETTER = re.compile(r"[\x00-\x08\x0e-\x1f\ufffd]|\(cid:\d+\)|\S[\ue000-\uf8ff]")
WRONG_LETTERS = "[A font on this page does not say which letters it draws, so some here are wrong. Look at the page for those.]"


def tidy(page):
    return textwrap.dedent(re.sub(r"\n\s*\n", "\n\n", re.sub(r" +$", "", page, flags=re.MULTILINE))).strip("\n")


def pages_under_a_picture(path, first):
    rows = [row.split() for row in printed_by("pdfimages", "-list", "-f", str(first), path).splitlines()[2:]]
    return {
        int(row[0])
        for row in rows
        if int(row[3]) * int(row[4]) >= SCAN_SQUARE_INCHES * float(row[-4]) * float(row[-3])
    }


def share_of(pattern, text):
    letters = "".join(text.split())
    return len(re.findall(pattern, letters)) / max(1, len(letters))


def read_vertical(path, number):
    """Poppler reads across the columns of such a page."""
    from pdfminer.high_level import extract_text
    from pdfminer.layout import LAParams

    # Such lines stand up to a letter apart. Unless they are taken for one block, those of two tiers are mixed.
    layout = LAParams(detect_vertical=True, line_margin=1)
    return extract_text(path, page_numbers=[number - 1], laparams=layout).replace("\f", "")


def beside_the_pages(path):
    """Forms, comments and attached files, which Poppler does not give."""
    from pypdf import PdfReader

    try:
        document = PdfReader(path)
        fields = (document.get_fields() or {}).items()
        notes = [(number, note.get_object()) for number, page in enumerate(document.pages, 1) for note in page.annotations or []]
        lists = {
            "Form fields": [f"{name}: {str(field['/V']).removeprefix('/')}" for name, field in fields if field.get("/V")],
            "Comments and marks": [
                f"Page {number}, {note.get('/Subtype', '/Note')[1:]}: {note.get('/Contents', '')}"
                for number, note in notes
                if note.get("/Subtype") not in ("/Link", "/Widget", "/Popup")
            ],
            "Attached files, which are left out": list(document.attachments),
        }
    except Exception:
        return ["[Any form, comments or attached files could not be read.]"]
    return [f"## {title}\n\n" + "\n".join(lines) for title, lines in lists.items() if lines]


def read(path, first, extent):
    first, total = int(first), count_pages(path)
    assure_page(first, total)
    printed, complaints = call("pdftotext", "-layout", "-f", str(first), path, "-")
    covered = pages_under_a_picture(path, first)
    yield "[Pictures, drawings and marks such as striking out are left out. describe_image_file shows any page.]"
    if re.search("No font in show|Missing language pack|Unknown character collection", complaints):
        yield "[Some text is in a font that cannot be read, and is left out.]"

    # By the names of the fonts' encodings.
    has_vertical_font = re.search(r"[ -]V +(yes|no) ", printed_by("pdffonts", path))
    deadline = time.monotonic() + SLOW_SECS
    for number, page in enumerate(printed.decode(errors="replace").split("\f")[:-1], first):
        text = tidy(page)
        yield f"## Page {number} of {total}"
        # A font may not say which letters its shapes are.
        if share_of(r"[\x00-\x1f\ue000-\uf8ff\ufffd]", text) > 0.3:
            text = ""
        is_scan = not text or (number in covered and len("".join(text.split())) <= SCAN_CHARS)
        is_vertical = has_vertical_font and share_of(r"[\u3000-\u9fff]", text) > 0.5
        if (is_scan or is_vertical) and time.monotonic() > deadline:
            if extent == "whole":
                raise Unreadable(f"OCR gets only to page {number} at once. Save its text with a command, and use that")
            yield f"[Not read yet, as it takes long. Read on with page: {number}.]"
        elif is_scan:
            seen = recognise_page(path, number)
            yield f"{BY_OCR}\n{seen}" if len(seen.split()) > len(text.split()) else text or "[No text.]"
        else:
            text = tidy(read_vertical(path, number)) if is_vertical else text
            yield f"{WRONG_LETTERS}\n{text}" if NO_LETTER.search(text) else text
    yield from beside_the_pages(path)


logging.disable()
run("a PDF", read)
