"""The skills that a caller gets, and their files."""

import posixpath
from base64 import b64encode
from collections.abc import Collection

from tallygate import switches
from tallygate.core.callers import Caller
from tallygate.core.errors import NotFound, did_you_mean, quoted
from tallygate.core.jsonio import Json
from tallygate.registry import Artifact, Kind, Releases, Version, digest_of
from tallygate.skills import grants, records
from tallygate.skills.definitions import RUN, RUN_WITH_EFFECTS
from tallygate.skills.loading import Bundle, as_text
from tallygate.skills.tree import INSTRUCTIONS
from tallygate.store import Changes


def runner_of(version: Version) -> str | None:
    """The tool that runs its scripts, if it has any."""
    if not version.content["scripts"]:
        return None
    return RUN_WITH_EFFECTS if grants.has_effects(version.permissions) else RUN


def path_among(paths: Collection[str], asked: str, noun: str) -> str:
    """A link in SKILL.md may be spelled `./scripts/x.py`."""
    if (path := posixpath.normpath(asked)) in paths:
        return path
    message = f"the skill has no {noun} {quoted(asked)}"
    raise NotFound(message, code="unknown_skill_file", hint=did_you_mean(asked, paths))


class Shelf:
    def __init__(self, changes: Changes, switchboard: switches.Switchboard) -> None:
        self._switchboard = switchboard
        self.releases = Releases(changes, Kind.SKILL)
        self._database = changes.database

    async def open(self, caller: Caller, name: str) -> tuple[Version, Bundle]:
        version = await self._version(caller, name)
        return version, await records.load(self._database, Artifact(caller.tenant, Kind.SKILL, name), version)

    async def list(self, caller: Caller, arguments: Json) -> Json:
        only = arguments.get("skill")
        found = (
            await self.releases.every(caller) if only is None else {only: await self._version(caller, only)}
        )
        entries, stopped = [], await self._switchboard.of(caller.tenant)
        for name, version in found.items():
            if stopped.has_version(switches.Kind.SKILL, name, version):
                continue
            if digest_of(version.content) == version.digest:
                entries.append(_entry(name, version, details=arguments.get("details", False)))
            else:
                await records.altered(self._database, Artifact(caller.tenant, Kind.SKILL, name), version)
        return {"skills": entries}

    async def read(self, caller: Caller, arguments: Json) -> Json:
        name = arguments["skill"]
        version, bundle = await self.open(caller, name)
        path = path_among(bundle.files, arguments.get("path", INSTRUCTIONS), "file")
        content = bundle.files[path]
        answer: Json = {"skill": name, "path": path, "size": len(content)}
        if (text := as_text(content)) is not None:
            answer["text"] = text
        elif arguments.get("base64"):
            answer["base64"] = b64encode(content).decode()
        if path == INSTRUCTIONS:
            answer |= {"files": sorted(bundle.files), "run_with": runner_of(version)}
            await self.releases.count_use(caller, name, version, failed=False)
        return answer

    def watch(self, caller: Caller, name: str, version: Version) -> switches.Watch:
        return self._switchboard.watch(
            caller.tenant, lambda stopped: stopped.check_version(switches.Kind.SKILL, name, version)
        )

    async def _version(self, caller: Caller, name: str) -> Version:
        if version := await self.releases.get(caller, name):
            (await self._switchboard.of(caller.tenant)).check_version(switches.Kind.SKILL, name, version)
            return version
        hint = did_you_mean(name, await self.releases.every(caller))
        raise NotFound(f"there is no approved skill {quoted(name)}", code="unknown_skill", hint=hint)


def _entry(name: str, version: Version, *, details: bool) -> Json:
    content = version.content
    entry = {"name": name, "description": content["front_matter"]["description"]}
    return entry | {"front_matter": content["front_matter"], "files": content["files"]} if details else entry
