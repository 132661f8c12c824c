"""read_prose FILE FORMAT: a DOCX, ODT, RTF or EPUB document as Markdown, by Pandoc."""

import re
import sys
import zipfile

import word
from reader import call, pandoc, refuse_office_2003, run

KINDS = {"docx": "a Word document", "odt": "an OpenDocument text", "rtf": "an RTF document", "epub": "an EPUB book"}
ODT_SIGNS = {
    rb"text:continue-(list|numbering)|<text:h\b": "Its clauses and headings may have other numbers than these.",
    rb"<draw:text-box\b": "Its text boxes may be left out.",
}


def content_of(path, format):
    if format == "docx":
        return word.with_plain_fields(path)
    if format == "rtf":
        return call("node", "--input-type=module", "-", path, given=sys.stdin.buffer.read(), is_reader=True)[0]
    with open(path, "rb") as file:
        return file.read()


def remarks_on(path, format, text):
    if re.search(r"\]\{\.(paragraph-)?(insertion|deletion)\b", text):
        yield "It has tracked changes that nobody has accepted. Each is marked as an insertion or a deletion."
    if "![" in text:
        yield "Its pictures are only named."
    if format == "docx":
        yield from word.remarks_on(path)
    if format in ("odt", "rtf"):
        yield "Any page headers, footers, comments and tracked changes are left out."
    if format == "odt":
        content = zipfile.ZipFile(path).read("content.xml")
        yield from (remark for sign, remark in ODT_SIGNS.items() if re.search(sign, content))


def read(path, format):
    refuse_office_2003(path)
    text = pandoc(f"--from={format}", "--standalone", "--track-changes=all", given=content_of(path, format))
    yield from (f"[{remark}]" for remark in remarks_on(path, format, text))
    yield text


run(KINDS[sys.argv[2]], read)
