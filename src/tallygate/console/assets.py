"""The few files that pages load. An address holds its file's hash, so a browser may keep it for good."""

import hashlib
import mimetypes
from importlib.metadata import files
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

from tallygate.console import PATH

#: The build puts it there.
_HTMX = next(Path(file.locate()) for file in files("tallygate") or () if file.name == "htmx-2.min.js")
_FILES = {path.name: path.read_bytes() for path in [*Path(__file__).with_name("static").iterdir(), _HTMX]}
_VERSIONS = {name: hashlib.sha256(content).hexdigest()[:12] for name, content in _FILES.items()}

PATHS = [f"{PATH}/static/{name}" for name in _FILES]


def url(name: str) -> str:
    return f"{PATH}/static/{name}?v={_VERSIONS[name]}"


async def serve(request: Request) -> Response:
    name = request.url.path.rpartition("/")[2]
    headers = {"cache-control": "public, max-age=31536000, immutable", "x-content-type-options": "nosniff"}
    return Response(_FILES[name], headers=headers, media_type=mimetypes.guess_type(name)[0])
