"""read_mail FILE: a saved message, or a mailbox of them, with the names of what is attached."""

import email.policy
import mailbox
import re

from reader import pandoc, run

HEADERS = ["From", "To", "Cc", "Date", "Subject"]
# What mail programs mean by these labels.
WIDER = {
    "us-ascii": "utf-8",
    "iso-8859-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "euc-jp": "euc_jis_2004",
    "euc-kr": "cp949",
    "ks_c_5601-1987": "cp949",
    "shift_jis": "cp932",
    "windows-874": "cp874",
}


def parse(file):
    return email.message_from_binary_file(file, policy=email.policy.default)


def without_tables(html):
    """Mail is laid out in nested tables, which as grids would drown its words. Each row becomes a line."""
    html = re.sub(r"(?i)</t[dh]\s*>(?=\s*<t[dh]\b)", " · ", html)
    html = re.sub(r"(?i)</?t(d|h|head|body|foot)\b[^<>]*>", "", html)
    return re.sub(r"(?i)<(/?)(table|tr)\b", r"<\1div", html)


def text_of(part):
    label = part.get_content_charset("utf-8")
    try:
        text = part.get_payload(decode=True).decode(WIDER.get(label, label), errors="replace")
    except LookupError:
        return f"[A text in {label}, which is no known encoding, is left out.]"
    if part.get_content_subtype() == "html":
        text = pandoc("--from=html-native_divs-native_spans", given=without_tables(text).encode())
    remark = "\n[It does not name its encoding rightly, so letters are lost. A command can decode it.]"
    return text.replace("\r\n", "\n").strip() + remark * ("\ufffd" in text)


def shown_by(part):
    """In the order in which a mail program shows it."""
    kind = part.get_content_type()
    if kind == "message/rfc822":
        return ["[An attached message follows.]", *sections_of(part.get_content())]
    if kind == "multipart/alternative":
        # The last form is the richest, and the plain one is often a stub.
        return next(filter(any, map(shown_by, reversed(list(part.iter_parts())))), [])
    if part.get_content_maintype() == "multipart":
        return [section for each in part.iter_parts() for section in shown_by(each)]
    if kind in ("text/plain", "text/html") and not part.is_attachment():
        return [text_of(part)]
    size = len(part.get_payload(decode=True) or b"")
    return [f"[Attached, and left out: {part.get_filename() or kind}, {size} bytes. Python's email module can save it.]"]


def sections_of(message):
    return ["\n".join(f"{name}: {message[name]}" for name in HEADERS if message[name]), *shown_by(message)]


def read(path):
    with open(path, "rb") as file:
        if file.read(5) != b"From ":
            file.seek(0)
            yield from sections_of(parse(file))
            return
    for number, message in enumerate(mailbox.mbox(path, factory=parse, create=False), 1):
        yield f"## Message {number}"
        yield from sections_of(message)


run("a saved message", read)
