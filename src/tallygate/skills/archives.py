"""Unpacks a zip or a tar.gz into memory. Nothing is written to disk, so nothing can land outside."""

import gzip
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Mapping
from io import BytesIO

from tallygate.core.errors import Refusal, quoted
from tallygate.skills.scripts import mode_of
from tallygate.skills.tree import MAX_BYTES, MAX_ENTRIES, Tree, Unsafe, not_a_file, too_large

#: The files, and for each entry the headers and padding that tar adds.
MAX_ARCHIVE_BYTES = MAX_BYTES + MAX_ENTRIES * 4 * tarfile.BLOCKSIZE
_WHOLE = "the archive"
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, OSError, EOFError, ValueError, RuntimeError)


def unpack(archive: bytes) -> Tree:
    if len(archive) > MAX_ARCHIVE_BYTES:
        raise too_large(_WHOLE)
    try:
        if archive.startswith((b"PK\3\4", b"PK\5\6")):
            return _unzip(archive)
        if archive.startswith(b"\x1f\x8b"):
            return _untar(gzip.GzipFile(fileobj=BytesIO(archive)).read(MAX_ARCHIVE_BYTES + 1))
    except (*_DAMAGE, OverflowError) as error:
        raise Refusal(f"the archive cannot be read: {quoted(error)}", code="invalid_archive") from None
    raise Refusal("this is not a zip or a tar.gz archive", code="invalid_archive")


def _unzip(archive: bytes) -> Tree:
    tree = Tree()
    with zipfile.ZipFile(BytesIO(archive), metadata_encoding="utf-8") as zipped:
        for entry in zipped.infolist():
            # PowerShell writes backslashes.
            name = entry.orig_filename.replace("\\", "/")
            path = tree.admit(name)
            if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
                raise not_a_file(name)
            if path is None or name.endswith("/"):
                continue
            # Only these methods can be stopped part of the way through.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.flag_bits & 1:
                raise Unsafe(name, "is encrypted, or not compressed with Deflate", "unreadable_file")
            with zipped.open(entry) as file:
                tree.add(path, entry.file_size, file.read)
    return tree


def _untar(archive: bytes) -> Tree:
    if len(archive) > MAX_ARCHIVE_BYTES:
        raise too_large(_WHOLE)
    tree = Tree()
    with tarfile.open(fileobj=BytesIO(archive), mode="r:", encoding="utf-8", ignore_zeros=True) as tarred:
        for entry in tarred:
            path = tree.admit(entry.name)
            if not (entry.isreg() or entry.isdir()):
                raise not_a_file(entry.name)
            if path and (file := tarred.extractfile(entry)):
                tree.add(path, entry.size, file.read)
    return tree


def pack(folder: str, files: Mapping[str, bytes]) -> bytes:
    """A zip that is the same for the same files."""
    archive = BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for path, content in files.items():
            entry = zipfile.ZipInfo(f"{folder}/{path}")
            entry.external_attr = (stat.S_IFREG | mode_of(content)) << 16
            zipped.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()
