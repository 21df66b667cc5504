"""Keeps the gateway's home out of an agent's sight. The rest of the machine stays as it is."""

import os
import shutil
import subprocess
from pathlib import Path

from tallygate.sandbox.view import database_files
from tallygate.store import Home


def wall(config_file: Path | None) -> tuple[list[str], str | None]:
    """The bubblewrap command to run the agent under; or none, and a warning that says why."""
    home = Home.find().path.resolve()
    if not home.is_dir():
        return [], None
    bwrap = shutil.which("bwrap")
    if bwrap is None:
        return [], _exposed(home, "bubblewrap is not installed")
    if Path.cwd().is_relative_to(home):
        return [], _exposed(home, "the working folder is inside it")
    # Its own user namespace also keeps the agent from reaching the home through /proc.
    command = [bwrap, "--unshare-user", "--cap-drop", "ALL", "--dev-bind", "/", "/"]
    if config_file:
        # The gateway applies the file whenever it changes, so to write it is to be the operator.
        command += ["--ro-bind", str(config_file.resolve()), str(config_file.resolve())]
    for path in database_files():
        command += ["--ro-bind", os.devnull, str(path)]
    command += ["--tmpfs", str(home), "--remount-ro", str(home)]
    trial = subprocess.run(
        [*command, "env", "--default-signal=INT", "true"], capture_output=True, text=True, check=False
    )
    if trial.returncode:
        return [], _exposed(home, trial.stderr.strip().partition("\n")[0] or "bubblewrap failed")
    return command, None


def _exposed(home: Path, cause: str) -> str:
    return f"cannot hide the gateway's home {home} ({cause}), so the agent can read the secrets in it"
