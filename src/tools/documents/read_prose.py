"""read_prose FILE FORMAT: a DOCX, ODT, RTF or EPUB document as Markdown, by Pandoc."""

import re
import sys
import zipfile
from xml.etree import ElementTree

from reader import pandoc, refuse_office_2003, run

KINDS = {"docx": "a Word document", "odt": "an OpenDocument text", "rtf": "an RTF document", "epub": "an EPUB book"}
WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def text_of(paragraph):
    pieces = (piece.text or " " for piece in paragraph.iter() if piece.tag in (WORD + "t", WORD + "tab"))
    return " ".join("".join(pieces).split())


def margins_of(package):
    """Pandoc passes over what stands at the top and the foot of each page."""
    parts = [name for name in sorted(package.namelist()) if re.fullmatch(r"word/(header|footer)\d*\.xml", name)]
    paragraphs = [each for name in parts for each in ElementTree.fromstring(package.read(name)).iter(WORD + "p")]
    # A bare page number says nothing.
    return list(dict.fromkeys(text for text in map(text_of, paragraphs) if any(map(str.isalpha, text))))


def has_numbered_headings(package):
    """Word computes their numbers as it draws them."""
    styles = ElementTree.fromstring(package.read("word/styles.xml")) if "word/styles.xml" in package.namelist() else []
    headings = {
        style.get(WORD + "styleId"): style.find(f".//{WORD}numId") is not None
        for style in styles
        if (name := style.find(WORD + "name")) is not None and name.get(WORD + "val").lower().startswith("heading")
    }
    with package.open("word/document.xml") as body:
        for _, element in ElementTree.iterparse(body):
            if element.tag == WORD + "pPr" and (style := element.find(WORD + "pStyle")) is not None:
                is_numbered = headings.get(style.get(WORD + "val"))
                if is_numbered or (is_numbered is False and element.find(WORD + "numPr") is not None):
                    return True
            if element.tag == WORD + "p":
                element.clear()
    return False


def remarks_on_word(path):
    with zipfile.ZipFile(path) as package:
        names = package.namelist()
        if "word/document.xml" in names and has_numbered_headings(package):
            yield "[Its headings have automatic numbers, which are left out. Count them before you cite one.]"
        if any(re.match("word/(charts|diagrams|embeddings)/", name) for name in names):
            yield "[Its charts, diagrams and embedded files are left out.]"
        if margins := margins_of(package):
            yield f"[In the pages' headers and footers: {' | '.join(margins)}]"


def read(path, format):
    refuse_office_2003(path)
    text = pandoc(f"--from={format}", "--standalone", "--track-changes=all", path)
    if re.search(r"\]\{\.(paragraph-)?(insertion|deletion)\b", text):
        yield "[It has tracked changes that nobody has accepted. Each is marked as an insertion or a deletion.]"
    if "![" in text:
        yield "[Its pictures are only named.]"
    if format == "docx":
        yield from remarks_on_word(path)
    elif format != "epub":
        yield "[Any page headers, footers, comments and tracked changes are left out.]"
    yield text


run(KINDS[sys.argv[2]], read)
