"""What all readers share. Each runs in the sandbox, so a parser that a file takes over finds no network and no secret.

A reader prints a file's text. Or it prints why it cannot to standard error, and exits with 3. With 127 it asks for the
kit. Remarks on what is left out stand in square brackets.
"""

import os
import re
import subprocess
import sys

MAX_FILE_MB = 100
REFUSED, NOT_INSTALLED = 3, 127
OFFICE_2003 = bytes.fromhex("d0cf11e0a1b11ae1")
PASSWORD = "it has a password. Ask for a copy without one"

# Pandoc's own Markdown, less what would only be noise. Its grid tables keep cells that span rows or hold paragraphs.
MARKDOWN = "markdown-" + "-".join(
    "smart raw_html raw_attribute simple_tables multiline_tables header_attributes link_attributes native_divs fenced_divs".split()
)
# With the widths that its columns have on paper, every table would be drawn as a grid.
WITHOUT_WIDTHS = b"function Table(t) for i, column in ipairs(t.colspecs) do t.colspecs[i] = {column[1]} end return t end"


class Unreadable(Exception):
    """Its message finishes the sentence "Cannot read the file: ..."."""


def call(*argv, given=None, descriptors=(), is_reader=False):
    """Returns what the program printed, and its complaints."""
    try:
        ended = subprocess.run(argv, input=given or b"", capture_output=True, pass_fds=descriptors)
    except FileNotFoundError:
        sys.exit(NOT_INSTALLED)
    complaints = ended.stderr.decode(errors="replace").strip()
    if ended.returncode == 0:
        return ended.stdout, complaints
    if is_reader and ended.returncode == REFUSED:
        raise Unreadable(complaints)
    if "Incorrect password" in complaints:
        raise Unreadable(PASSWORD)
    if re.search("heap exhausted|out of memory|bad_alloc", complaints, re.IGNORECASE):
        raise MemoryError
    raise ValueError(complaints.rpartition("\n")[2] or f"{argv[0]} crashed")


def printed_by(*argv, given=None):
    return call(*argv, given=given)[0].decode(errors="replace")


def pandoc(*args, given=None):
    script, writing = os.pipe()
    os.write(writing, WITHOUT_WIDTHS)
    os.close(writing)
    # The sandbox option keeps a document from pulling in other files.
    options = ["+RTS", "-M1500m", "-RTS", "--sandbox", f"--to={MARKDOWN}", "--wrap=none", f"--lua-filter=/dev/fd/{script}"]
    printed, _ = call("pandoc", *options, *args, given=given, descriptors=[script])
    os.close(script)
    return printed.decode(errors="replace").strip()


def refuse_office_2003(path):
    """Office wraps a file with a password in the same container as its old formats."""
    with open(path, "rb") as file:
        if file.read(8) == OFFICE_2003:
            raise Unreadable("it has a password, or is in the format of Office 2003. Ask for a copy that is saved otherwise")


def count_pages(path):
    return int(re.findall(r"^Pages: +(\d+)$", printed_by("pdfinfo", path), re.MULTILINE)[-1])


def assure_page(page, pages):
    if page > pages:
        raise Unreadable(f"its last page is {pages}")


def table_row(cells):
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def run(kind, read, max_mb=MAX_FILE_MB):
    """Prints what `read` makes of the file and the arguments on the command line. It gives the text in sections."""
    path, *args = sys.argv[1:]
    try:
        if os.path.getsize(path) > max_mb * 2**20:
            raise Unreadable(f"it is larger than {max_mb} MB. Use a command on it")
        sys.stdout.buffer.write("\n\n".join(filter(None, read(path, *args))).encode(errors="replace"))
        return
    except Unreadable as error:
        cause = str(error)
    except MemoryError:
        cause = "it takes too much memory"
    except Exception as error:
        cause = f"it is damaged, or is not {kind} ({' '.join(str(error).split())[:150]})"
    print("\n" + cause, file=sys.stderr)
    sys.exit(REFUSED)
