"""Pictures of text, read by Tesseract."""

import re
import subprocess

from tallygate.core.errors import Refusal
from tallygate.knowledge.formats.content import Content, Job, unreadable

NEEDS_OCR = "set 'ocr' in the tenant's knowledge settings to read it"

#: Tesseract takes any other input for a list of files to open.
_PICTURES = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"II*\0", b"MM\0*")
_BETWEEN_CHINESE = re.compile(r"(?<=[\u3001-\u9fff]) +(?=[\u3001-\u9fff])")


def read(job: Job, data: bytes) -> Content:
    if job.ocr is None:
        raise Refusal("the file is a picture", code="needs_ocr", hint=NEEDS_OCR)
    if not data.startswith(_PICTURES):
        raise unreadable("the file is not a PNG, JPEG or TIFF picture")
    return Content(recognised(job.ocr, data))


def recognised(languages: str, picture: bytes) -> str:
    try:
        done = subprocess.run(
            ["tesseract", "stdin", "stdout", "-l", languages], input=picture, capture_output=True, check=False
        )
    except FileNotFoundError:
        raise Refusal(
            "OCR needs Tesseract", code="missing_extra", hint="run: apt-get install tesseract-ocr"
        ) from None
    if b"Failed loading language" in done.stderr:
        hint = "install its data, such as the package tesseract-ocr-chi-sim"
        raise Refusal(f"Tesseract lacks a language of {languages!r}", code="missing_extra", hint=hint)
    if done.returncode:
        raise unreadable("Tesseract could not read the picture: it is damaged or too large")
    return _BETWEEN_CHINESE.sub("", done.stdout.decode().strip())
