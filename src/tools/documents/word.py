"""What a Word document shows that Pandoc passes over. It is either put where Pandoc finds it, or named."""

import io
import re
import zipfile
from xml.etree import ElementTree

WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
BODY = "word/document.xml"
FIELD_TAG = re.compile(rb"</?w:fldSimple\b[^>]*>")

SIGNS = {
    rb"<w:(checkBox|ddList)\b": "The ticks and choices of its form are left out.",
    rb"<w:altChunk\b": "A part that is embedded as another file, such as a web page, is left out. Unzip it to read that.",
    rb"<w:vanish ?/>": "Some of this text is hidden in Word.",
    rb"<c:chart\b|<dgm:relIds\b|<w:object\b": "Its charts, diagrams and embedded files are left out.",
}
OTHER_NUMBERS = "Word numbers its headings or clauses in a way that is not shown here, such as 2.1. Count them before you cite one."


def with_plain_fields(path):
    """The file again, with the values of simple fields, such as names and cross-references, as ordinary text."""
    saved = io.BytesIO()
    with zipfile.ZipFile(path) as package, zipfile.ZipFile(saved, "w") as copy:
        for name in package.namelist():
            content = package.read(name)
            copy.writestr(name, FIELD_TAG.sub(b"", content) if name.endswith(".xml") else content)
    return saved.getvalue()


def part(package, name):
    return ElementTree.fromstring(package.read(name) if name in package.namelist() else "<none/>")


def value_of(element, path):
    found = element.find(path.replace("w:", WORD))
    return None if found is None else found.get(WORD + "val")


def has_other_numbers(package, body):
    """Pandoc numbers no heading, and knows only labels such as "2." and "(b)"."""
    styles = {style.get(WORD + "styleId"): style for style in part(package, "word/styles.xml")}
    numbering = part(package, "word/numbering.xml")
    schemes = {each.get(WORD + "abstractNumId"): each for each in numbering.iter(WORD + "abstractNum")}
    lists = {each.get(WORD + "numId"): schemes.get(value_of(each, "w:abstractNumId")) for each in numbering.iter(WORD + "num")}

    for settings in set(re.findall(rb"<w:pPr>.*?</w:pPr>", body, re.DOTALL)):
        own = dict(re.findall(r'<w:(pStyle|numId|ilvl) w:val="([^"]*)"', settings.decode()))
        style = styles.get(own.get("pStyle"), ElementTree.Element("none"))
        scheme = lists.get(own.get("numId") or value_of(style, ".//w:numId"))
        if scheme is None:
            continue
        level = own.get("ilvl") or value_of(style, ".//w:ilvl") or "0"
        label = value_of(scheme, f"w:lvl[@w:ilvl='{level}']/w:lvlText") or ""
        is_heading = (value_of(style, "w:name") or "").lower().startswith("heading")
        if "%" in label and (is_heading or not re.fullmatch(r"\(?%\d[.)]?", label)):
            return True
    return False


def text_of(paragraph):
    pieces = (piece.text or " " for piece in paragraph.iter() if piece.tag in (WORD + "t", WORD + "tab"))
    return " ".join("".join(pieces).split())


def margins_of(package):
    """What stands at the top and the foot of the pages, but for bare page numbers."""
    names = [name for name in sorted(package.namelist()) if re.fullmatch(r"word/(header|footer)\d*\.xml", name)]
    texts = (text_of(paragraph) for name in names for paragraph in part(package, name).iter(WORD + "p"))
    return list(dict.fromkeys(text for text in texts if any(map(str.isalpha, text))))


def remarks_on(path):
    with zipfile.ZipFile(path) as package:
        body = package.read(BODY) if BODY in package.namelist() else b""
        yield from (remark for sign, remark in SIGNS.items() if re.search(sign, body))
        if has_other_numbers(package, body):
            yield OTHER_NUMBERS
        if margins := margins_of(package):
            yield f"In the pages' headers and footers: {' | '.join(margins)}"
