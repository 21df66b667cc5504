"""Root and an ordinary user get their sandboxes in different ways, so root repeats the probes as `nobody`."""

import os
import subprocess
import sys
import sysconfig
import tempfile

import pytest

from tallygate.sandbox import nobody
from tests.support import needs

#: Root's own Python may be in a folder that is closed to others.
SYSTEM_PYTHON = f"/usr/bin/python{sys.version_info.major}.{sys.version_info.minor}"


@pytest.mark.long
@pytest.mark.skipif(os.geteuid() != 0, reason="the probes have already run as an ordinary user")
@pytest.mark.parametrize("probes", ["files", "limits", "network"])
def test_the_probes_pass_for_an_ordinary_user(probes):
    libraries = [str(needs.ROOT / "src"), sysconfig.get_path("purelib")]
    readable = ["ls", SYSTEM_PYTHON, *libraries]
    if subprocess.run([*nobody.SWITCH, *readable], capture_output=True, check=False).returncode:
        pytest.skip(f"nobody cannot run this checkout with {SYSTEM_PYTHON}")
    with tempfile.TemporaryDirectory() as home:
        os.chown(home, nobody.ID, nobody.ID)
        again = [SYSTEM_PYTHON, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={home}/tests"]
        done = subprocess.run(
            [*nobody.SWITCH, *again, needs.ROOT / f"tests/sandbox/test_{probes}.py"],
            cwd=home,
            env={"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": home, "PYTHONPATH": ":".join(libraries)},
            capture_output=True,
            text=True,
            check=False,
        )
    assert done.returncode == 0, done.stdout + done.stderr
