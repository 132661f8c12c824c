"""read_pdf FILE FIRST_PAGE: each page's text as it is laid out, by Poppler, or by OCR where it is a scan."""

import logging
import re
import textwrap
import time

from ocr import recognise_page
from reader import assure_page, call, count_pages, printed_by, run

# A scan may carry a stamp or a page number as text.
SCAN_CHARS = 60
# No further slow page is begun after this, so that a long scan ends well within the reader's time limit.
SLOW_SECS = 20
BY_OCR = "[Read by OCR, which makes mistakes.]"


def tidy(page):
    return textwrap.dedent(re.sub(r"\n\s*\n", "\n\n", re.sub(r" +$", "", page, flags=re.MULTILINE))).strip("\n")


def pages_with_pictures(path, first):
    rows = printed_by("pdfimages", "-list", "-f", str(first), path).splitlines()[2:]
    return {int(row.split()[0]) for row in rows}


def is_vertical(path):
    """By the names of its fonts' encodings."""
    return bool(re.search(r"[ -]V +(yes|no) ", printed_by("pdffonts", path)))


def read_vertical(path, number):
    """Poppler reads across the columns of such a page."""
    from pdfminer.high_level import extract_text
    from pdfminer.layout import LAParams

    return extract_text(path, page_numbers=[number - 1], laparams=LAParams(detect_vertical=True)).replace("\f", "")


def form_fields(path):
    from pypdf import PdfReader

    try:
        fields = PdfReader(path).get_fields() or {}
    except Exception:
        return "[The values of its form could not be read. The pages' pictures show them.]"
    filled = [f"{name}: {str(field['/V']).removeprefix('/')}" for name, field in fields.items() if field.get("/V")]
    return "## Form fields\n\n" + "\n".join(filled) if filled else ""


def read(path, first):
    first, total = int(first), count_pages(path)
    assure_page(first, total)
    printed, complaints = call("pdftotext", "-layout", "-f", str(first), path, "-")
    illustrated = pages_with_pictures(path, first)
    yield "[Pictures and drawings are left out. describe_image_file shows any page.]"
    if re.search("No font in show|Missing language pack|Unknown character collection", complaints):
        yield "[Some text is in a font that cannot be read, and is left out.]"

    vertical = is_vertical(path)
    deadline = time.monotonic() + SLOW_SECS
    for number, page in enumerate(printed.decode(errors="replace").split("\f")[:-1], first):
        text = tidy(page)
        yield f"## Page {number} of {total}"
        is_scan = not text or (number in illustrated and len("".join(text.split())) <= SCAN_CHARS)
        if (is_scan or vertical) and time.monotonic() > deadline:
            yield f"[Not read yet, as it takes long. Read on with page: {number}.]"
        elif is_scan:
            seen = recognise_page(path, number)
            yield f"{BY_OCR}\n{seen}" if len(seen.split()) > len(text.split()) else text or "[No text.]"
        else:
            yield tidy(read_vertical(path, number)) if vertical else text

    if re.search(r"^Form: +(?!none)\w", printed_by("pdfinfo", path), re.MULTILINE):
        yield form_fields(path)


logging.disable()
run("a PDF", read)
