"""Gives each tenant's process of a shared server folders of its own."""

import os
from pathlib import Path

from tallygate.config.servers import Server


def with_own_folders(spec: Server, own: Path, config_folder: Path) -> Server:
    """Makes them under `own`. What the operator has set stays."""
    if spec.command is None:
        return spec
    home, temporary, working = folders = [own / name for name in ("home", "tmp", "work")]
    for folder in folders:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    spec = spec.model_copy(update={"env": {"HOME": str(home), "TMPDIR": str(temporary), **spec.env}})
    if spec.cwd:
        return spec
    command = str(config_folder / spec.command) if spec.command and "/" in spec.command else spec.command
    args = [_anchored(argument, config_folder) for argument in spec.args]
    return spec.model_copy(update={"command": command, "args": args, "cwd": str(working)})


def _anchored(argument: str, folder: Path) -> str:
    """A script beside the config file is still found, though the process starts elsewhere."""
    # Path.is_file raises for an argument that is too long to be a path.
    is_path = argument.startswith(("./", "../")) or os.path.isfile(folder / argument)  # noqa: PTH113
    return str(folder / argument) if is_path and argument != "./" else argument
