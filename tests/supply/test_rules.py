from hashlib import sha256

import pytest

from tallygate.config.manifests import Manifest
from tallygate.supply.examination import MAX_FINDINGS
from tests.supply.samples import DIGEST, FILES, HASH, examined, rules

PRIVATE = {"private_packages": ["@acme/*", "acme_*"], "private_indexes": ["https://own.test/simple"]}


@pytest.mark.parametrize(
    ("program", "name", "flagged"),
    [
        ("npx", "@modelcontextprotocoI/server-filesystem", True),
        ("npx", "@model-context-protocol/anything", True),
        ("npx", "modelcontextprotocol-server-github", True),
        ("npx", "@other/server-filesystem", True),
        ("npx", "mcp-remоte", True),
        ("npx", "mcp-server-fetch", True),
        ("uvx", "mcp-server-fecth", True),
        ("uvx", "rncp-server-git", True),
        ("uvx", "MCP_Server_Fetch", False),
        ("npx", "@modelcontextprotocol/server-new", False),
        ("npx", "mcp-server-weather", False),
    ],
)
def test_lookalike_packages(program, name, flagged):
    launch = [program, f"{name}@1.0.0"]
    assert rules(examined(launch=launch)) == [("lookalike_name", "review")] * flagged
    assert not examined(settings={"known_packages": [name]}, launch=launch).findings


@pytest.mark.parametrize(
    "name", ["bi11ing", "Billing", "biling", "billnig", "bіllіng", "bill\u200bing", "ｂilling"]
)
def test_a_name_like_a_neighbours_is_flagged(name):
    [finding] = examined(name=name, neighbours=["billing", "files"]).findings
    assert finding.message.endswith("looks like 'billing'")


@pytest.mark.parametrize("name", ["billing", "billing2", "billing-us", "github", "file", "mcp-server-git"])
def test_ordinary_names_are_not(name):
    assert not examined(name=name, neighbours=["billing", "billing-uk", "gitlab", "files"]).findings


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ("Acme.Kit==1", "review"),
        ("-i https://bot:pw@own.test/simple/\nacme-kit==1", None),
        ("--index-url=https://own.test/simple-not\nacme-kit==1", "block"),
        ("-i https://own.test/simple\n--extra-index-url https://all.test\nacme-kit==1", "review"),
        ("--extra-index-url https://own.test\nother==1", "review"),
        (f"--extra-index-url https://own.test\nother==1 --hash={HASH}", None),
    ],
)
def test_private_names_must_be_tied_to_a_private_index(text, severity):
    assert set(rules(examined({"requirements.txt": text}, PRIVATE))) == (
        {("shadowable_name", severity)} if severity else set()
    )


def test_a_private_launch_needs_its_index():
    assert rules(examined((), PRIVATE, launch=["npx", "@acme/a@1.0.0"])) == [("shadowable_name", "review")]
    assert not rules(
        examined((), PRIVATE, launch=["npx", "--registry=https://own.test/simple", "@acme/a@1.0.0"])
    )


@pytest.mark.parametrize(
    ("expression", "severity"),
    [
        ("mit", None),
        ("MIT OR AGPL-3.0-only", None),
        ("MIT AND AGPL-3.0-only", "block"),
        ("MIT OR ISC AND GPL-2.0+", None),
        ("(MIT OR ISC) AND GPL-2.0-or-later", "block"),
        ("ISC OR GPL-2.0-only", "review"),
        ("Apache-2.0 WITH LLVM-exception", None),
        ("GPL-2.0-only WITH Classpath-exception-2.0", None),
        ("GPL-2.0-only WITH GCC-exception-2.0", "block"),
        ("MIT AND", "review"),
        ("MIT/AGPL-3.0", "block"),
    ],
)
def test_licence_expressions(expression, severity):
    allow = ["MIT", "Apache-2.0", "GPL-2.0 WITH Classpath-exception-2.0"]
    lists = {"licenses": {"allow": allow, "deny": ["AGPL-*", "GPL-2.0"]}}
    found = examined((), lists, manifest=Manifest(license=expression)).findings
    assert [finding.severity for finding in found] == ([severity] if severity else [])


def test_dependencies_licences_are_judged_and_missing_ones_reported():
    files = {name: FILES[name] for name in ("package-lock.json", "poetry.lock")}
    assert rules(examined(files, {"licenses": {"deny": ["MIT"]}})) == [
        ("license_denied", "block"),
        ("license_unlisted", "review"),
        ("license_unknown", "note"),
    ]


@pytest.mark.parametrize(
    ("permissions", "widens"),
    [
        ({"filesystem": {"read": ["/data/a", "/out/b", "docs"]}, "network": ["API.acme.test"]}, False),
        ({}, False),
        (None, True),
        ({"filesystem": {"read": ["/data/../etc"]}}, True),
        ({"filesystem": {"read": ["/database"]}}, True),
        ({"filesystem": {"read": ["../x"]}}, True),
        ({"filesystem": {"read": ["~/.ssh"]}}, True),
        ({"filesystem": {"write": ["/data"]}}, True),
        ({"network": ["*.test"]}, True),
        ({"network": ["evilacme.test"]}, True),
        ({"secrets": ["OTHER"]}, True),
    ],
)
def test_an_update_that_widens_permissions(permissions, widens):
    granted = {"filesystem": {"read": ["/data", "."], "write": ["/out"]}, "network": ["*.acme.test"]}
    result = examined(manifest=Manifest(permissions=permissions), previous=Manifest(permissions=granted))
    assert rules(result) == [("permissions_widened", "review")] * widens


def test_an_update_from_another_publisher():
    assert rules(examined(previous=Manifest(publisher="acme"))) == [("publisher_changed", "review")]


def test_a_manifests_claims_are_held_against_the_files():
    provenance = {"lock_file": "requirements.txt", "lock_digest": sha256(b"a==1").hexdigest()}
    manifest = Manifest(digest=f"sha256:{DIGEST.upper()}", provenance=provenance)
    assert not examined({"requirements.txt": "a==1"}, manifest=manifest).findings
    assert rules(examined({"requirements.txt": "a==2"}, manifest=manifest)) == [("digest_mismatch", "block")]
    assert rules(examined(manifest=manifest, digest="0" * 64)) == [("digest_mismatch", "block")]
    assert rules(examined({"a": ""}, manifest=manifest)) == [("weak_provenance", "block")]
    assert rules(examined(manifest=Manifest(provenance={"commit": "main"}))) == [
        ("weak_provenance", "review")
    ]


def test_a_flood_of_findings_is_cut_with_the_gravest_kept():
    result = examined({"requirements.txt": "a b\n" * 600}, manifest=Manifest(digest="0"))
    assert len(result.findings) == MAX_FINDINGS
    assert (result.findings[0].rule, result.findings[-1].rule) == ("digest_mismatch", "more_findings")
