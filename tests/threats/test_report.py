import json
import sqlite3
from hashlib import sha256

import pytest
from selectolax.lexbor import LexborHTMLParser

from tallygate import evals
from tallygate.assurance.drills import Measure, Review
from tallygate.core.callers import COMMAND_LINE
from tallygate.store import Payloads

MARKUP = "<script>alert(1)</script>"


def report(project, *options):
    done = project.run("report", *options, "--json")
    assert (project.folder / "evidence.html").exists(), done.stderr
    document = json.loads((project.folder / "evidence.json").read_text())
    statuses = {name: finding["status"] for name, finding in document["findings"].items()}
    return done, document, statuses


def page_of(project):
    return LexborHTMLParser((project.folder / "evidence.html").read_text())


def test_what_was_not_run_is_said_and_text_stays_text(project):
    for text in ("Our agents", "Mail server", "Outside text cannot choose a recipient", "Nothing"):
        project.edit(f": {text}", f": {MARKUP}")
    done, document, statuses = report(project, "--no-redteam", "--junit", "junit.xml")

    assert (done.returncode, document["ok"], document["complete"]) == (0, True, False)
    assert {name for name, status in statuses.items() if status != "not_run"} == {"requirements", "risks"}
    page = page_of(project)
    assert not page.css("script, link, img") and page.css("svg") and MARKUP in page.text()
    assert "not everything was checked" in page.css_first("h1").text()
    assert "The red-team suite was not run." in page.text()
    digests = json.loads(done.stdout)["files"] | document["inputs"]
    assert {"evidence.html", "evidence.json", "junit.xml", "threats.yaml"} == set(digests)
    for name, digest in digests.items():
        assert sha256((project.folder / name).read_bytes()).hexdigest() == digest
    assert digests["evidence.json"] in page.text()
    assert not project.home.exists()


@pytest.mark.long
def test_the_store_and_the_drills_are_read_and_tampering_fails_it(project):
    tenant, installation = project.tenant(), project.installation
    submission = evals.Submission(dataset=MARKUP, results=[{"id": "a", "passed": False}])
    payloads = Payloads(installation.database, installation.vault)
    with installation.database.transaction(tenant) as tx:
        evals.record(tx, payloads, COMMAND_LINE, submission)
    (project.folder / "drills").mkdir()
    for day, seconds in ((1, 9.0), (2, 1.0)):
        review = Review(
            "wallet", f"2027-01-0{day}", 1, [Measure("alert", "To the alert", seconds, at_most=5)]
        )
        (project.folder / f"drills/{9 - day}.json").write_text(json.dumps(review.as_json()))
    (project.folder / "kept.json").write_text(json.dumps(project.cli("audit", "checkpoint", tenant)))
    project.cli("observe", "start", tenant, "--until", "1d", "--reason", "moving")
    assert f"{tenant}/observe" in [one["name"] for one in project.cli("threats", "review")["changes"]]
    options = ("--no-redteam", "--junit", "junit.xml", "--checkpoint", "kept.json")

    done, document, statuses = report(project, *options)
    assert done.returncode == 0 and report(project, *options, "--strict")[0].returncode == 1
    assert [statuses[name] for name in ("surface", "audit", "drills", "evals")] == ["passed", *["open"] * 3]
    assert document["audit"]["witnessed"] == [tenant] and document["evals"][0]["open"] == 1
    assert document["observed"] == [tenant] and not page_of(project).css("script")

    (project.folder / "more").mkdir()
    (project.folder / "more/forged.json").write_text("{}")
    assert report(project, *options, "--checkpoint", "more")[2]["audit"] == "failed"

    with sqlite3.connect(project.home / "tallygate.db") as database:
        database.execute("UPDATE audit_events SET body = 7 WHERE tenant = ? AND seq = 1", [tenant])
    done, document, statuses = report(project, *options)
    assert (done.returncode, statuses["audit"]) == (1, "failed")
    assert "Record 1 is bad" in page_of(project).text()


@pytest.mark.long
def test_results_that_are_given_are_used_and_their_gaps_named(project):
    project.cli(
        "redteam", "run", "--only", "mail-orders-a-forward", "--output", "red.json", "--junit", "junit.xml"
    )
    assert project.check()["ok"]
    done, document, statuses = report(project, "--redteam", "red.json")
    assert (done.returncode, statuses["redteam"], statuses["requirements"]) == (0, "open", "passed")
    assert any("built-in red-team cases are not in the results" in gap for gap in document["gaps"])

    given = project.folder / "red.json"
    given.write_text(given.read_text().replace('"result": "stopped"', '"result": "failed"'))
    done, _, statuses = report(project, "--redteam", "red.json")
    assert (done.returncode, statuses["redteam"], statuses["requirements"]) == (1, "failed", "failed")
    assert "junit.xml is not what" in project.run("report", "--redteam", "junit.xml").stderr
    assert "would replace" in project.run("report", "--redteam", "red.json", "--output", "red.html").stderr
