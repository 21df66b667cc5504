"""Files that are not text: what they are, and what words they carry."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator

from tallygate.inspection.rules import Signal, Weight
from tallygate.inspection.texts import MAX_TEXT_BYTES

#: Of XML, in all the Office files of one skill.
MAX_UNPACKED_BYTES = 64 * 2**20

#: ELF, PE, Mach-O, Java, WebAssembly and Python's bytecode.
_COMPILED = re.compile(
    rb"\x7fELF|MZ.{0,62}\0|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe|\0asm|.[\x0a-\x0f]\r\n[\0-\x03]\0\0\0",
    re.DOTALL,
)
_ARCHIVE = re.compile(
    rb"PK\x03\x04|\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]", re.DOTALL
)
#: Loading one of these runs code.
_LOADED_AS_CODE = (".pyc", ".pkl", ".pickle", ".exe", ".dll", ".so", ".dylib", ".jar")
_OFFICE = (".docx", ".xlsx", ".pptx", ".dotx", ".xltx", ".potx")
_PRINTABLE = re.compile(rb"(?:[\t\n -~]|[\xe3-\xe9\xef][\x80-\xbf]{2}){16,}")
_TAG = re.compile(rb"<[^<>]*>")


def is_binary(content: bytes) -> bool:
    return b"\0" in content or bool(_COMPILED.match(content) or _ARCHIVE.match(content))


def kind_of(path: str, content: bytes) -> Iterator[Signal]:
    name = path.lower()
    if _COMPILED.match(content) or name.endswith(_LOADED_AS_CODE) or b"/vbaProject.bin" in content:
        yield Signal("executable", Weight.STRONG, 0, b"")
    elif _ARCHIVE.match(content) and not name.endswith(_OFFICE):
        yield Signal("nested_archive", Weight.STRONG, 0, b"")


class Reader:
    """For one skill. Markup leaves no text behind, so the limit on text does not bound its unpacking."""

    def __init__(self) -> None:
        self._room = MAX_UNPACKED_BYTES

    def words_of(self, path: str, content: bytes) -> bytes | None:
        """A document's text, or the runs of print in any other file. None for an unreadable document."""
        if path.lower().endswith(_OFFICE):
            try:
                return self._document_text(content)
            except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError):
                return None
        # Without its zeros, UTF-16 reads as print too.
        return b"\n\n".join(_PRINTABLE.findall(content.replace(b"\0", b"")))

    def _document_text(self, content: bytes) -> bytes | None:
        with zipfile.ZipFile(io.BytesIO(content)) as document:
            parts = [part for part in document.infolist() if part.filename.endswith(".xml")]
            # Other methods expand a whole block at once, whatever size was declared.
            plain = all(part.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts)
            size = sum(max(part.file_size, part.compress_size) for part in parts)
            if not (parts and plain) or size > min(self._room, MAX_TEXT_BYTES):
                return None
            self._room -= size
            return b"\n\n".join(_TAG.sub(b"", document.open(part).read(part.file_size)) for part in parts)
