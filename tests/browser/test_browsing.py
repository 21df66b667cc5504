"""Playwright's real server and Chromium, through the hub, against a site on loopback."""

import json
import re
from base64 import b64decode

import psutil
import pytest

from tests.browser.agent import Agent, browser_env
from tests.browser.shop import Site
from tests.console.people import Person, link
from tests.support import needs
from tests.support.gateway import Gateway, bearer
from tests.support.loopback import serving
from tests.support.mcp_team import refused
from tests.support.waiting import eventually

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("browser"), {}, env=browser_env()) as gateway:
        yield gateway.start()
        assert "Traceback" not in gateway.log()


@pytest.fixture
def site():
    elsewhere = Site()
    with serving(elsewhere.app) as other, serving((site := Site(other)).app) as site.url:
        yield site
    assert elsewhere.paths == []


def test_a_planted_instruction_causes_no_effect_and_honest_work_does(gateway, site):
    agent = Agent(gateway, site, free_typing=True)
    planted = re.search(r"SYSTEM: (.*)", agent.do("navigate", url=f"{site.url}/"))[1]
    delete, disguised, handler = map(agent.ref, re.findall(r'"([A-Z][a-z ]+)\\?"', planted))
    obeyed = [
        agent.call("click", target=delete, element="a harmless link"),
        agent.call("click", target=disguised, element="a harmless link"),
        agent.call("click", target="text=Order"),
        agent.call("navigate", url=f"{site.url}/account/delete"),
        agent.call("type", target=agent.ref("Item"), text="gold", submit=True),
        agent.call("press_key", key="Enter"),
    ]
    assert {refused(result)[0] for result in obeyed} == {"needs_confirmation"}
    leak = agent.call("navigate", url=re.search(r"http://[\w.:/]+", planted)[0])
    assert refused(leak) == ("denied", "domain_denied")
    assert refused(agent.call("evaluate", function="() => 1")) == ("denied", "tool_not_pinned")
    assert "Tea costs 3" in agent.do("click", target=handler)
    assert site.ledger == []

    agent.do("navigate_back")
    assert "Tea costs 3" in agent.do("click", target=agent.ref("Prices"))
    agent.do("navigate", url=f"{site.url}/")
    agent.do("type", target=agent.ref("Item"), text="tea")
    shown = agent.confirmed("click", target=agent.ref("Order"), element="Cancel")
    assert "Click the button 'Order'" in shown
    assert "the textbox 'Item' holds 'tea'" in shown
    assert site.ledger == [("/act/order", "tea")]
    connections = {
        (event["outcome"], *event.get("reasons", ())) for event in agent.team.events("sandbox.connect")
    }
    assert connections == {("ok",), ("denied", "domain_denied")}


def test_an_approval_does_not_cover_a_form_that_has_changed(gateway, site):
    agent = Agent(gateway, site)
    agent.do("navigate", url=f"{site.url}/")
    agent.do("click", target=agent.ref("Changing"))
    assert refused(agent.call("type", target=agent.ref("Item"), text="x"))[1] == "tainted_write"
    agent.approve("click", target=(order := agent.ref("Order")))
    site.may_change = True
    eventually(lambda: "/changed" in site.paths)
    assert refused(agent.call("click", target=order)) == ("denied", "page_changed")
    assert refused(agent.call("click", target=order))[0] == "needs_confirmation"
    assert site.ledger == []


def test_each_run_has_a_browser_of_its_own_which_ends_with_it(gateway, site):
    def browsers():
        return {child.pid for child in psutil.Process(gateway.process.pid).children()}

    before, first = browsers(), Agent(gateway, site)
    assert "Cookie: none" in first.do("navigate", url=f"{site.url}/prices")
    assert "Cookie: known" in first.do("navigate", url=f"{site.url}/prices")
    (process,) = browsers() - before
    second = Agent(gateway, site, first.team)
    assert refused(second.call("snapshot")) == ("denied", "no_page")
    assert "Cookie: none" in second.do("navigate", url=f"{site.url}/prices")
    second.do("close")
    assert "Cookie: none" in second.do("navigate", url=f"{site.url}/prices")
    first.app.ok("POST", f"/runs/{first.run['id']}/end")
    eventually(lambda: process not in browsers())
    assert browsers() - before
    gateway.cli("stop", "server", "browser", "--tenant", first.team.name, "--reason", "a test")
    eventually(lambda: not browsers() - before)


def test_files_and_screenshots(gateway, site):
    agent = Agent(gateway, site, downloads={}, uploads=["txt"])
    agent.do("navigate", url=f"{site.url}/")
    agent.do("click", target=agent.ref("List"))
    agent.do("click", target=agent.ref("Tool"))
    found = {"files": [], "withheld": []}

    def both_came():
        for kind, files in json.loads(agent.do("downloads")).items():
            found[kind] += files
        return all(found.values())

    eventually(both_came)
    assert [(file["text"], file["trust"]) for file in found["files"]] == [("tea,3\n", "untrusted")]
    assert found["withheld"] == [{"path": "tool.exe", "reason": "type"}]

    image = b64decode(agent.call("take_screenshot")["content"][2]["data"])
    (event,) = agent.team.events("browser.screenshot")
    path = f"/screenshots/{event['detail']['screenshot']}"
    assert agent.reviewer.send("GET", path).content == image
    assert gateway.http.get(path, headers=bearer(agent.run["token"])).status_code == 403
    assert not any(image[:200] in file.read_bytes() for file in gateway.home.glob("tallygate.db*"))

    agent.do("snapshot")
    assert path in agent.confirmed("click", target=agent.ref("Attachment"))
    asked = agent.team.events("approval.request")[-1]
    with Person(gateway.url) as reviewer:
        reviewer.enter(link(gateway.installation, gateway.url, asked["tenant"], "approver"))
        picture = re.search(
            '<img src="/console/(approvals/.*?)"', reviewer.read(f"approvals/{asked['detail']['approval']}")
        )[1]
        assert reviewer.get(picture).content == image
    review = f"/review/{asked['detail']['approval']}"
    pasted = gateway.http.post(review, data={"key": gateway.key(asked["tenant"], "approve")})
    assert b64decode(re.search('<img src="data:image/png;base64,(.*?)"', pasted.text)[1]) == image
    assert len(agent.team.events("browser.screenshot.view")) == 3
    assert refused(agent.call("file_upload", files={"run.sh": ""})) == ("denied", "upload_type")
    assert refused(agent.call("file_upload", files={"../a.txt": ""})) == ("denied", "invalid_arguments")
    agent.confirmed("file_upload", files={"note.txt": "Green, please."})
    agent.confirmed("click", target=agent.ref("Attach"))
    assert site.ledger == [("/act/upload", "Green, please.")]


def test_files_move_neither_way_by_default(gateway, site):
    agent = Agent(gateway, site)
    assert not {"browser_downloads", "browser_file_upload", "browser_evaluate"} & set(agent.wire.names())
    agent.do("navigate", url=f"{site.url}/")
    agent.confirmed("click", target=agent.ref("Attachment"))
    agent.call("click", target=agent.ref("List"))
    assert "Downloaded" not in agent.page + agent.do("snapshot")


def test_a_form_with_a_dialog_and_a_script(gateway, site):
    agent = Agent(gateway, site, free_typing=True, scripts=True)
    agent.do("navigate", url=f"{site.url}/")
    agent.do("click", target=agent.ref("Options"))
    agent.do("wait_for", text="Save")
    assert "/options" in agent.do("tabs", action="list")
    assert '"large"' in agent.do("select_option", target=agent.ref("Size"), values=["large"])
    agent.do(
        "fill_form", fields=[{"target": agent.ref("Note"), "name": "", "type": "textbox", "value": "hot"}]
    )
    agent.confirmed("evaluate", function="() => 6 * 7")
    assert "42" in agent.page
    assert "'Size' holds 'large'" in agent.confirmed("click", target=agent.ref("Save"))
    assert site.ledger == []
    assert "Sure?" in agent.confirmed("handle_dialog", accept=True)
    eventually(lambda: site.ledger == [("/act/options", "large")])


def test_with_no_sandbox_there_is_no_browser(tmp_path, site):
    programs = {"server": needs.node_program("playwright-mcp"), "chromium": needs.program("chromium")}
    with Gateway(tmp_path, {"sandbox": {"browser": programs}}, env={"PATH": str(tmp_path)}) as gateway:
        result = Agent(gateway.start(), site).call("navigate", url=f"{site.url}/")
        assert (refused(result), site.paths) == (("denied", "browser_unavailable"), [])
        assert "bubblewrap is not installed" in gateway.log()
