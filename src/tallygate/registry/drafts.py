"""Drafts a contract for each tool of a reading: from the pack that fits the server, or by guessing."""

import os
from itertools import pairwise
from pathlib import Path

from tallygate.config.contracts import Contract
from tallygate.config.packs.library import PackedTool, ServerPack, allowing, server_packs
from tallygate.config.servers import Server
from tallygate.core.jsonio import Json
from tallygate.registry import items
from tallygate.registry.arguments import Shape
from tallygate.registry.guesses import guess

#: A folder after any other option is the launcher's business, as in `uv --directory`.
_BEFORE_A_FOLDER = ("--", "--repository", "-r")


def with_drafts(content: Json, spec: Server) -> Json:
    """The drafts become part of what is shown, so the review's digest covers them."""
    tools = items.tools_in(content["items"])
    fitting = {name: _fitting(pack, tools) for name, pack in server_packs().items()}
    best = max(fitting, key=lambda name: len(fitting[name]))
    # A few common names, such as `read_file`, do not make it that server.
    packed = fitting[best] if 2 * len(fitting[best]) > len(tools) else {}
    folders = _own_folders(spec) if any(tool.folders for tool in packed.values()) else []
    drafts = {
        name: _from_pack(packed[name], tool, folders) if name in packed else {"contract": plain(guess(tool))}
        for name, tool in tools.items()
    }
    pack = {"name": best, "note": server_packs()[best].note, "folders": folders} if packed else None
    return {**content, "drafts": drafts, "pack": pack}


def plain(contract: Contract) -> Json:
    """As a person would write it."""
    written = {"effect": contract.effect, **contract.model_dump(mode="json", exclude_defaults=True)}
    return written | ({"returns": "verified"} if contract.returns == {"": "auto"} else {})


def _fitting(pack: ServerPack, tools: dict[str, Json]) -> dict[str, PackedTool]:
    return {
        name: known
        for name, known in pack.tools.items()
        if name in tools and known.needs <= Shape.of(tools[name]).leaves().keys() <= known.needs | known.knows
    }


def _from_pack(known: PackedTool, tool: Json, folders: list[str]) -> Json:
    """Another version of the server may lack an optional argument, which is then no target."""
    shape = Shape.of(tool)
    targets = {path: kind for path, kind in known.contract.targets.items() if shape.may_have(path)}
    contract = known.contract.model_copy(update={"targets": targets})
    draft = {"contract": plain(allowing(contract, folders if known.folders == "always" else []))}
    scratch = {"scratch": plain(allowing(contract, folders))} if known.folders == "scratch" else {}
    return {**draft, **scratch, "packed": True}


def _own_folders(spec: Server) -> list[str]:
    """Only arguments that are folders on this machine, so none is a secret."""
    named = (
        Path(spec.cwd or "", argument)
        for before, argument in pairwise(["", *spec.args])
        if argument and (before in _BEFORE_A_FOLDER or not before.startswith("-"))
    )
    # Path.is_dir raises for an argument that is too long to be a path.
    return sorted({os.path.normpath(path) for path in named if os.path.isdir(path)} - {"/"})  # noqa: PTH112
