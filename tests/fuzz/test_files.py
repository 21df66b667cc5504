"""The readers of files that people and other programs write."""

import gzip
import io
import json
import shutil
import tarfile
import tomllib
from pathlib import Path

import pytest
from hypothesis import strategies as st

from tallygate.clients import files, plan
from tallygate.clients.litellm import export, source
from tallygate.clients.litellm import plan as litellm
from tallygate.skills import archives, loading
from tests.fuzz.refusing import only_refuses
from tests.fuzz.spoiling import EFFORT, damaged, spelled, spoiled
from tests.migration.exports import TEAMS, key_rows
from tests.supply.samples import FILES, examined

pytestmark = [pytest.mark.long, pytest.mark.timeout(240 * EFFORT)]

TESTS = Path(__file__).parents[1]
SKILL = {
    "SKILL.md": b"---\nname: notes\ndescription: Takes notes.\nmetadata: {a: b}\n---\nRun scripts/note.py.\n",
    loading.MANIFEST: b"permissions: {}\n",
    "scripts/note.py": b"print(1)\n",
}


def saved(path, content):
    path.write_bytes(content)
    return path


def as_toml(value):
    """Inline tables hold anything but null."""

    def inline(item):
        if isinstance(item, dict):
            return "{" + ", ".join(map(pair, item.items())) + "}"
        return "[" + ", ".join(map(inline, item)) + "]" if isinstance(item, list) else json.dumps(item)

    def pair(member):
        return f"{json.dumps(member[0])} = {inline(member[1])}"

    return "\n".join(map(pair, value.items())).encode() if isinstance(value, dict) else b""


@pytest.mark.parametrize("name", ["claude_desktop_config.json", "codex_config.toml", "vscode_settings.json"])
def test_client_configs(tmp_path, name):
    sample = TESTS / "clients" / "samples" / name
    good = sample.read_bytes()
    changed = spoiled(files.parse(sample, good.decode())).map(as_toml if files.is_toml(sample) else spelled)

    def read(content):
        return plan.make(saved(tmp_path / name, content), files.Edit.of(tmp_path / "new.yaml"), "acme")

    only_refuses(read, good, changed | damaged(good), count=20)


def test_litellm_configs(tmp_path):
    sample = TESTS / "migration" / "samples" / "litellm.yaml"
    shutil.copytree(sample.parent, tmp_path, dirs_exist_ok=True)

    def read(content):
        order = litellm.Order(saved(tmp_path / sample.name, content), export.Export(), "acme")
        return litellm.make(order, files.Edit.of(tmp_path / "new.yaml"))

    good = sample.read_bytes()
    only_refuses(read, good, spoiled(source.read(sample)).map(spelled) | damaged(good), count=15)


def test_litellm_exports(tmp_path):
    good = {"keys": key_rows(), "teams": TEAMS, "users": [{"user_id": "ann", "max_budget": 7}]}

    def read(value):
        exported = export.read([saved(tmp_path / "keys.json", spelled(value))])
        return litellm.make(litellm.Order(None, exported, "acme"), files.Edit.of(tmp_path / "new.yaml"))

    only_refuses(read, good, spoiled(good), count=30)


def test_skill_archives():
    tar = io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w", format=tarfile.PAX_FORMAT) as tarred:
        for path, content in SKILL.items():
            entry = tarfile.TarInfo(f"notes/{path}")
            entry.size, entry.pax_headers = len(content), {"size": str(len(content)), "mtime": "1.5"}
            tarred.addfile(entry, io.BytesIO(content))

    def read(archive):
        bundle = loading.unpack(archive)
        return bundle.digest, bundle.front_matter(), bundle.manifest()

    def with_damaged(path):
        return damaged(SKILL[path]).map(lambda content: archives.pack("notes", SKILL | {path: content}))

    zipped, tars = archives.pack("notes", SKILL), damaged(tar.getvalue().rstrip(b"\0") + bytes(512))
    inputs = [
        damaged(zipped),
        tars.map(gzip.compress),
        with_damaged("SKILL.md"),
        with_damaged(loading.MANIFEST),
    ]
    only_refuses(read, zipped, st.one_of(inputs), count=300)


@pytest.mark.parametrize("name", FILES)
def test_dependency_files(name):
    good = FILES[name].encode()
    inputs = damaged(good)
    if name.endswith(".json"):
        inputs |= spoiled(json.loads(good)).map(spelled)
    elif name.endswith((".toml", ".lock")):
        inputs |= spoiled(tomllib.loads(FILES[name])).map(as_toml)
    only_refuses(lambda content: json.dumps(examined({name: content}).sbom), good, inputs, count=50)
