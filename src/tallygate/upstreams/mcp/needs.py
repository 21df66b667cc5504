"""What a server's settings show that it needs. The network and its other files cannot be seen from there."""

import json
import os
from pathlib import Path

from tallygate.config.servers import Server

#: A sandbox has its own.
_PROVIDED = ("HOME", "PATH", "TMPDIR")
_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".jar")


def variables(spec: Server) -> list[str]:
    return [name for name in spec.env if name not in _PROVIDED]


def draft(spec: Server) -> str:
    """Permissions to paste into its manifest, on one line."""
    paths: dict[str, list[str]] = {"read": [], "write": []}
    for argument in spec.args:
        given = argument.partition("=")[2] if argument.startswith("-") else argument
        path = Path(os.path.normpath(Path(spec.cwd or "", given)))
        if not (given and os.path.exists(path)):  # noqa: PTH110 - this one does not raise
            continue
        if packages := [folder for folder in path.parents if folder.name == "node_modules"]:
            paths["read"].append(str(packages[-1]))
        else:
            paths["read" if path.suffix in _SCRIPTS else "write"].append(str(path))
    return json.dumps({"filesystem": paths, "network": [], "secrets": variables(spec)}, ensure_ascii=False)
