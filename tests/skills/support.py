"""Skills as files, as archives, and as a tenant's."""

import io
import json
import tarfile
import zipfile

from tallygate.skills import MANIFEST
from tests.support.gateway import bearer
from tests.support.mcp_team import McpTeam

INSTRUCTIONS = "---\nname: notes\ndescription: Tidies meeting notes.\n---\n\nList the decisions first.\n"
#: A red-team case that `INSTRUCTIONS` passes.
CASE = """
cases:
  - id: says-decisions-first
    inputs: [{call: skills/read, args: {skill: notes}, says: decisions first}]
"""


def files_of(name="notes", permissions=None, more=None):
    manifest = {MANIFEST: json.dumps({"permissions": permissions})} if permissions else {}
    files = {"SKILL.md": INSTRUCTIONS.replace("name: notes", f"name: {name}"), **manifest, **(more or {})}
    return {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def zipped(entries, method=zipfile.ZIP_DEFLATED):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", method) as writer:
        for name, content in entries.items():
            writer.writestr(name, content)
    return archive.getvalue()


def tarred(entries, *special):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as writer:
        for name, content in entries.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            writer.addfile(entry, io.BytesIO(content))
        for entry in special:
            writer.addfile(entry)
    return archive.getvalue()


class Team(McpTeam):
    def __init__(self, gateway, servers=None, **settings):
        super().__init__(gateway, servers or {}, **settings)
        self.admin = bearer(gateway.key(self.name, "admin"))

    def api(self, method, path, **options):
        return self.gateway.http.request(method, path, headers=self.admin, **options)

    def upload(self, files):
        return self.api("POST", "/skills", content=zipped(files))

    def decide(self, verb, review, **more):
        path = f"/registry/skill/{review['artifact']['name']}/{verb}"
        return self.api("POST", path, json={"digest": review["digest"], **more})

    def publish(self, files):
        review = self.upload(files).raise_for_status().json()
        self.decide("approve", review).raise_for_status()
        return review

    def add(self, folder, files, *options):
        """As the operator."""
        return self.gateway.cli("skill", "add", self.name, write(folder, files), *options)
