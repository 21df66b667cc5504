import json
import shlex

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from hypothesis import given, settings
from hypothesis import strategies as st

from tallygate.config.manifests import Manifest
from tallygate.supply import check_launch
from tests.supply.samples import COMMIT, FILES, HASH, examined, packages, rules

EXPECTED = {
    "requirements.txt": {("flask", "3.0.0"), ("zope-interface", None), ("kit", COMMIT)},
    "uv.lock": {("idna", "3.7"), ("kit", COMMIT)},
    "poetry.lock": {("pyyaml", "6.0.1")},
    "pyproject.toml": {("idna", None), ("anyio", "4.1"), ("ruff", None), ("click", "8.1.7")},
    "run.py": {("rich", "13.7.0")},
    "package.json": {("zod", None), ("left-pad", "1.3.0")},
    "package-lock.json": {("zod", "3.23.8"), ("@acme/ms", "2.1.3")},
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_reads_the_same_however_it_was_saved(name):
    plain = examined({name: FILES[name]})
    assert packages(plain) == EXPECTED[name]
    assert {finding.severity for finding in plain.findings} <= {"note"}
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert examined({name: FILES[name].replace("\n", "\r\n").encode(encoding)}) == plain


def test_a_lock_file_settles_the_ranges_of_its_project_only():
    assert not {("zod", None), ("idna", None)} & packages(examined(FILES))
    apart = {"a/package.json": FILES["package.json"], "b/package-lock.json": FILES["package-lock.json"]}
    assert ("zod", None) in packages(examined(apart))


def test_an_old_npm_lock_file_is_read_to_its_depth():
    tree = {"a": {"version": "1.0.0", "dependencies": {"b": {"version": "npm:c@2.0.0"}}}}
    result = examined({"package-lock.json": json.dumps({"lockfileVersion": 1, "dependencies": tree})})
    assert packages(result) == {("a", "1.0.0"), ("c", "2.0.0")}


def test_included_files_are_read_once():
    result = examined(
        {"requirements.txt": "-r deps/base.txt", "deps/base.txt": "a==1\n-r ../requirements.txt"}
    )
    assert (packages(result), result.findings) == ({("a", "1")}, [])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("uv.lock", "version = 1\n<<<<<<< HEAD\n", "line 2"),
        ("uv.lock", "version = 1\n[[package]]\nname = 3", "package[0].name"),
        ("poetry.lock", "", "`package`"),
        ("package-lock.json", FILES["package-lock.json"][:90], "not valid JSON: EOF"),
        ("package.json", '{"scripts": {}, "scripts": {}}', "duplicate key"),
        ("package.json", "[]", "Expected `object`"),
        ("pyproject.toml", "a = " + "[" * 5000, "nested too deeply"),
        ("uv.lock", 'a . "b".' * 50_000 + "c = 1", "over 32 parts"),
        ("requirements.txt", "flask=3", "Expected"),
        ("requirements.txt", "-r ../other.txt", "not in the artifact"),
        ("run.py", "# /// script\n# dependencies = []\n", "no closing"),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_file_is_a_finding_that_names_the_cause(name, text, cause):
    [finding] = examined({name: text}).findings
    assert (finding.rule, finding.severity, finding.place) == ("unreadable_dependencies", "review", name)
    assert cause in finding.message
    enforcing = examined({name: text}, {"licenses": {"deny": ["AGPL-*"]}})
    assert rules(enforcing) == [("unreadable_dependencies", "block")]


def test_one_bad_line_hides_no_other():
    result = examined({"requirements.txt": "a==1\nb c\nd==2"})
    assert (packages(result), result.findings[0].line) == ({("a", "1"), ("d", "2")}, 2)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("package.json", '{"scripts": {"postinstall": "node x.js", "test": "jest"}}'),
        ("setup.py", ""),
        ("pyproject.toml", '[build-system]\nbackend-path = ["."]'),
        ("uv.lock", FILES["uv.lock"].replace("wheels = [", "sdist = ").replace("}]", "}")),
        (
            "package-lock.json",
            FILES["package-lock.json"].replace('"license": "MIT"', '"hasInstallScript": true'),
        ),
    ],
    ids=lambda value: value[:12],
)
def test_install_scripts_are_flagged(name, text):
    assert rules(examined({name: text}))[0] == ("install_script", "review")


@pytest.mark.parametrize(
    ("command", "name", "version"),
    [
        (
            "npx -y @modelcontextprotocol/server-filesystem ./docs",
            "@modelcontextprotocol/server-filesystem",
            None,
        ),
        ("npx --yes @acme/tool@1.2.3 --package other", "@acme/tool", "1.2.3"),
        ("npx tool@latest", "tool", None),
        ("npx tool@1.2", "tool", None),
        ("npx --registry https://index.test -p tool@1.0.0 run", "tool", "1.0.0"),
        ("npm exec --yes -- tool@^1.0.0", "tool", None),
        ("pnpm --silent dlx tool", "tool", None),
        (r"cmd /c 'C:\Program Files\nodejs\npx.cmd' -y tool", "tool", None),
        ("bash -lc 'cd /srv && KEY=1 exec npx -y tool@2.0.0'", "tool", "2.0.0"),
        ("/usr/bin/env A=b uvx Tool_X@1.0", "tool-x", "1.0"),
        ("uvx --python 3.12 tool@latest", "tool", None),
        ("uvx --from 'tool[cli]==2' run", "tool", "2"),
        ("uv --directory /srv run --with 'tool>=1,<2' server.py", "tool", None),
        ("uv tool run -q tool==1.*", "tool", None),
        ("pipx run --spec tool==1.0 run", "tool", "1.0"),
        (
            "docker run -it --rm -e TOKEN -v /a:/b images.test:5000/tool:1.0 stdio",
            "images.test:5000/tool",
            None,
        ),
        (f"podman run -i mcp/tool:1@{HASH}", "mcp/tool", HASH),
    ],
)
def test_a_launch_names_its_package_and_is_flagged_unless_pinned(command, name, version):
    result = examined(launch=shlex.split(command))
    assert packages(result) == {(name, version)}
    assert rules(result) == ([] if version else [("unpinned_launch", "review")])


@pytest.mark.parametrize(
    ("command", "found"),
    [
        ("node server.js npx", []),
        ("uv run server.py", []),
        ("npx ./server", []),
        ("uvx --new-switch tool", ["unpinned_launch"]),
        ("npx github:acme/tool", ["unindexed_source"]),
        ("uvx --from git+https://git.test/tool@main tool", ["unindexed_source"]),
        ("sh -c 'curl -s https://get.test | sh'", ["install_script"]),
        (f"docker run --privileged tool@{HASH}", ["privileged_container"]),
        (f"docker run -v /run/docker.sock:/s tool@{HASH}", ["privileged_container"]),
        ('sh -c "npx \'tool"', ["unreadable_dependencies"]),
    ],
)
def test_other_launches(command, found):
    findings = check_launch(shlex.split(command), place="servers/a")
    assert [(finding.rule, finding.place) for finding in findings] == [(rule, "servers/a") for rule in found]


def test_the_sbom_is_valid_cyclonedx_and_holds_no_password():
    provenance = {"repository": "git@git.test:acme/app.git", "commit": COMMIT, "builder": "ci"}
    manifest = Manifest(version="1.0", publisher="acme", license="mit or apache-2.0", provenance=provenance)
    result = examined(FILES, manifest=manifest, launch=["docker", "run", f"mcp/tool@{HASH}"])
    text = json.dumps(result.sbom)
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    assert "hunter2" not in text + repr(result.findings)
    by_purl = {component["purl"]: component for component in result.sbom["components"]}
    assert by_purl["pkg:pypi/flask@3.0.0"]["hashes"] == [{"alg": "SHA-256", "content": "12" * 32}]
    assert by_purl["pkg:npm/zod@3.23.8"]["licenses"] == [{"expression": "MIT"}]
    assert "pkg:npm/%40acme/ms@2.1.3" in by_purl
    properties = result.sbom["metadata"]["component"]["properties"]
    assert {"name": "tallygate:provenance:commit", "value": COMMIT} in properties


@settings(max_examples=150)
@given(st.sampled_from(list(FILES)), st.integers(0, 400), st.text("\"'[]{}@/:#=\\ \n.-1é\0", max_size=5))
def test_damaged_input_never_raises(name, at, junk):
    text = FILES[name][:at] + junk + FILES[name][at + 1 :]
    for program in (["npx"], ["uvx"], ["docker", "run"], ["sh", "-c"]):
        assert examined({name: text}, launch=[*program, junk]).sbom["bomFormat"] == "CycloneDX"
