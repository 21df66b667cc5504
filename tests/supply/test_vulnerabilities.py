import json
import zipfile

import pytest

from tests.supply.samples import advisory, examined, rules

RECORDS = [
    advisory(
        "A", "PyPI", "Some_Lib", "introduced 2.0", "fixed 2.10", "introduced 0", "fixed 1.5", versions=["3"]
    ),
    advisory("B", "npm", "lib", "introduced 1.0.0-beta.2", "last_affected 1.9.0"),
    advisory("C", "npm", "one", "introduced 2.0.0", "last_affected 2.0.0"),
    advisory("D", "npm", "joined", "introduced 1.0.0", "fixed 2.0.0", "introduced 2.0.0", "limit 3.0.0"),
    advisory("E", "npm", "lib", "introduced 0", withdrawn="2024-01-01T00:00:00Z"),
    advisory(
        "F", "PyPI", "grave", "introduced 1", aliases=["CVE-1"], database_specific={"severity": "CRITICAL"}
    ),
    advisory("G", "PyPI", "grave", "introduced 1", aliases=["CVE-1"]),
    advisory("MAL-1", "npm", "@bad/pkg", "introduced 0"),
    advisory("H", "Go", "lib", "introduced 0"),
]


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    monkeypatch.setenv("TALLYGATE_HOME", str(tmp_path / "home"))


@pytest.fixture
def osv(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for entry in RECORDS:
            archive.writestr(f"{entry['id']}.json", json.dumps(entry))
    return {"osv": str(tmp_path / "all.zip")}


@pytest.mark.parametrize(
    ("launch", "affected", "clear"),
    [
        (
            "uvx some.lib",
            "0.dev0 1.4 1.5rc1 2 2.9 2.0+cpu 2.10.dev1 3.0.0",
            "1.5 1.5.post1 2.0rc1 2.10.0 1!2.1",
        ),
        ("npx lib", "1.0.0-beta.11 1.0.0 1.9.0 1.9.0+build", "1.0.0-beta.1 1.0.0-alpha 1.10.0 1.9.1-0"),
        ("npx one", "2.0.0", "1.9.9 2.0.1"),
        ("npx joined", "1.0.0 2.0.0 2.5.0", "0.9.0 3.0.0"),
        ("uvx lib", "", "1.0.0"),
    ],
)
def test_ranges_follow_each_ecosystems_order(osv, launch, affected, clear):
    versions = f"{affected} {clear}".split()
    found = [v for v in versions if examined((), osv, launch=f"{launch}@{v}".split()).findings]
    assert found == affected.split()


def test_a_critical_fault_blocks_once_unless_accepted(osv):
    files = {"requirements.txt": "grave==1"}
    assert rules(examined(files, osv)) == [("known_vulnerability", "block")]
    assert rules(examined(files, osv | {"accepted_vulnerabilities": ["cve-1"]})) == [
        ("known_vulnerability", "note")
    ]


def test_an_unpinned_package_is_matched_only_if_every_version_is_affected(osv):
    assert rules(examined((), osv, launch=["npx", "@bad/pkg"]))[0] == ("malicious_package", "block")
    assert rules(examined((), osv, launch=["npx", "lib"]))[1:] == [("vulnerabilities_unchecked", "note")]


def test_a_folder_is_indexed_again_when_it_changes(tmp_path):
    (folder := tmp_path / "data" / "npm").mkdir(parents=True)
    settings, launch = {"osv": str(folder.parent)}, ["npx", "lib@1.0.0"]
    assert rules(examined((), settings, launch=launch)) == [("vulnerabilities_unchecked", "review")]
    (folder / "B.json").write_text(json.dumps(RECORDS[1]))
    assert rules(examined((), settings, launch=launch)) == [("known_vulnerability", "review")]
    assert len(list(tmp_path.glob("home/osv/*/*"))) == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("gone", None, "No such file"), ("a.zip", "PK", "not a zip"), ("a.json", "{}", "'a.json'")],
)
def test_data_that_cannot_be_read_blocks(tmp_path, name, content, cause):
    if content:
        (tmp_path / name).write_text(content)
    [finding] = examined((), {"osv": str(tmp_path / name)}, launch=["npx", "lib@1.0.0"]).findings
    assert (finding.rule, finding.severity) == ("vulnerabilities_unchecked", "block")
    assert cause in finding.message
