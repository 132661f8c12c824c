"""Text from a picture. scripts/kits/documents.sh keeps the languages that are named here."""

import os
import re

from reader import call, printed_by

LANGUAGES = {
    "Latin": "eng+deu+fra+spa+por",
    "Cyrillic": "rus+ukr+eng",
    "Greek": "ell+eng",
    "Arabic": "ara+eng",
    "Hebrew": "heb+eng",
    "Devanagari": "hin+eng",
    "Thai": "tha+eng",
    "Han": "chi_sim+chi_tra+jpn+eng",
    "Japanese": "jpn+eng",
    "Katakana": "jpn+eng",
    "Hiragana": "jpn+eng",
    "Korean": "kor+eng",
    "Hangul": "kor+eng",
}
FOR_A_FEW_WORDS = "eng+rus"
# A4 at 260 dots an inch.
SIDE_PIXELS = 3000

# Its threads only spin on a small machine.
os.environ["OMP_THREAD_LIMIT"] = "1"


def languages_in(picture):
    try:
        survey = printed_by("tesseract", "-", "-", "--psm", "0", given=picture)
    except ValueError:
        return FOR_A_FEW_WORDS
    return LANGUAGES.get(re.search(r"Script: (\w+)", survey)[1], FOR_A_FEW_WORDS)


def recognise(picture):
    """Its mode 1 turns a page upright first."""
    options = ["-l", languages_in(picture), "--psm", "1", "-c", "preserve_interword_spaces=1"]
    return re.sub(r"\n\s*\n", "\n\n", printed_by("tesseract", "-", "-", *options, given=picture)).strip()


def recognise_page(path, page):
    picture, _ = call("pdftoppm", "-gray", "-scale-to", str(SIDE_PIXELS), "-f", str(page), "-l", str(page), path)
    return recognise(picture)
