"""The folder of a run that starts its own servers."""

import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def kept_on_failure(prefix: str) -> Iterator[Path]:
    """Deleted only if the block ends well."""
    # So that the servers are stopped on the way out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix=prefix))
    # PostgreSQL runs as another user where this is root.
    folder.chmod(0o711)
    print(f"The logs stay in {folder} if it fails", file=sys.stderr)
    yield folder
    shutil.rmtree(folder)
