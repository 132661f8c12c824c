"""read_archive FILE: what an archive holds. Nothing is unpacked."""

import tarfile
import zipfile

from reader import printed_by, run

IS_ENCRYPTED, HAS_UTF8_NAME = 0x1, 0x800
# A listing reads little of a ZIP file, and streams through any other.
MAX_FILE_MB = 10_240


def line_of(name, size, is_folder):
    return name.rstrip("/") + "/" if is_folder else f"{name} ({size} B)"


def list_zip(path):
    with zipfile.ZipFile(path) as archive:
        entries = archive.infolist()
    yield "[An archive. `python3 -m zipfile -e FILE FOLDER` unpacks it.]"
    if any(entry.flag_bits & IS_ENCRYPTED for entry in entries):
        yield "[It has a password.]"
    if any(not entry.filename.isascii() and not entry.flag_bits & HAS_UTF8_NAME for entry in entries):
        yield "[It does not say how its names are encoded, so some letters may be wrong. Give zipfile a metadata_encoding.]"
    yield "\n".join(line_of(entry.filename, entry.file_size, entry.is_dir()) for entry in entries)


def read(path):
    with open(path, "rb") as file:
        is_zip = file.read(2) == b"PK"
    if is_zip:
        yield from list_zip(path)
    elif tarfile.is_tarfile(path):
        with tarfile.open(path) as archive:
            yield "[An archive. `tar -xf FILE` unpacks it.]"
            yield "\n".join(line_of(entry.name, entry.size, entry.isdir()) for entry in archive)
    else:
        yield "[An archive. `bsdtar -xf FILE` unpacks it.]"
        yield printed_by("bsdtar", "-tvf", path).strip()


run("an archive", read, MAX_FILE_MB)
