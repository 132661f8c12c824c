"""read_mail FILE: a saved message, or a mailbox of them, with the names of what is attached."""

import email.policy
import mailbox
import re

from reader import pandoc, run

HEADERS = ["From", "To", "Cc", "Date", "Subject"]


def parse(file):
    return email.message_from_binary_file(file, policy=email.policy.default)


def without_tables(html):
    """Mail is laid out in nested tables, which as grids would drown its words. Each row becomes a line."""
    html = re.sub(r"(?i)</t[dh]\s*>(?=\s*<t[dh]\b)", " · ", html)
    html = re.sub(r"(?i)</?t(d|h|head|body|foot)\b[^<>]*>", "", html)
    return re.sub(r"(?i)<(/?)(table|tr)\b", r"<\1div", html)


def text_of(body):
    charset = body.get_content_charset("utf-8")
    try:
        text = body.get_payload(decode=True).decode(charset, errors="replace")
    except LookupError:
        return f"[Its text is in {charset}, which is no known encoding.]"
    if body.get_content_subtype() == "html":
        return pandoc("--from=html-native_divs-native_spans", given=without_tables(text).encode())
    return text.replace("\r\n", "\n").strip()


def sections_of(message):
    yield "\n".join(f"{name}: {message[name]}" for name in HEADERS if message[name])
    body = message.get_body(preferencelist=("plain", "html"))
    yield text_of(body) if body else "[No text.]"
    for part in attachments_of(message):
        if part.get_content_type() == "message/rfc822":
            yield "[An attached message follows.]"
            yield from sections_of(part.get_content())
        else:
            size = len(part.get_payload(decode=True) or b"")
            name = part.get_filename() or part.get_content_type()
            yield f"[Attached, and left out: {name}, {size} bytes. Python's email module can save it.]"


def attachments_of(message):
    """At any depth, but not those of attached messages."""
    for part in message.iter_parts():
        if part.get_content_maintype() == "multipart":
            yield from attachments_of(part)
        elif part.get_filename() or part.get_content_maintype() != "text":
            yield part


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
