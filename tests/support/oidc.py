"""The real `oidc-provider`, on loopback."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support import needs


@contextmanager
def served_issuer():
    command = [needs.node_program("node"), Path(__file__).parents[1] / "identity" / "oidc_provider.mjs"]
    with subprocess.Popen(command, env={}, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line.strip() for line in process.stdout if line.startswith("http://"))
        finally:
            process.kill()
