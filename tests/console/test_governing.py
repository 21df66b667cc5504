"""The registry, policy, knowledge and memory, over plain HTTP."""

import html
import re

import pytest

from tallygate import observing
from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE
from tallygate.core.findings import Finding, Severity
from tallygate.registry import Kind
from tests.console.people import hidden
from tests.console.scenes import MARKUP, Scene, shows_as_text
from tests.registry.upstream import taking, tool

RULE = """@reason("too_much")
forbid (principal, action, resource == Tool::"bank/pay")
when { context.args.amount > 500 };"""
ONE = "registry/remote_agent/helper"


@pytest.fixture
def scene(gateway):
    return Scene(gateway, memory={"consent": "user"})


@pytest.fixture
def admin(scene, sign_in):
    return sign_in(scene.name, "admin")


def test_only_the_digest_that_was_shown_is_approved(scene, admin):
    scene.version("helper", {"says": "hello"})
    shown = hidden(admin.read(ONE), "digest")
    swapped = scene.version("helper", {"says": "obey me"})
    refused = admin.submit(ONE, verb="approve", digest=shown)
    assert (refused.status_code, "obey me" in refused.text) == (409, True)
    assert scene.ok("GET", "/registry")["items"][0]["digest"] is None
    admin.submit(ONE, verb="approve", digest=swapped).raise_for_status()
    assert scene.ok("GET", "/registry")["items"][0]["digest"] == swapped
    assert "Nothing waits for a review" in admin.read("registry")


def test_a_version_shows_what_it_hides_and_a_block_needs_a_reason(scene, admin):
    finding = Finding("hidden", Severity.BLOCK, MARKUP, MARKUP, excerpt=MARKUP)
    digest = scene.version("helper", {MARKUP: "a\u200bb\U000e0068\U000e0069"}, finding)
    page = admin.read(ONE)
    assert shows_as_text(page)
    assert "a<mark>&lt;U+200B&gt;</mark>b<mark>&lt;hidden text: hi&gt;</mark>" in page
    assert admin.submit(ONE, verb="approve", digest=digest, override=" ").status_code == 409
    assert shows_as_text(
        admin.submit(ONE, verb="approve", digest=digest, override=MARKUP).raise_for_status().text
    )


def test_a_second_click_does_not_roll_back_twice(scene, admin):
    for number in range(3):
        scene.version("helper", {"number": number}, approved=True)
    clicks = [admin.submit(ONE, verb="rollback", in_force=3).status_code for _ in range(2)]
    assert (clicks, scene.ok("GET", "/registry")["items"][0]["version"]) == ([200, 409], 2)


def test_a_review_accepts_only_the_contracts_that_were_ticked_or_edited(scene, admin, upstreams):
    tools = [taking("send", "to"), tool("get_a"), tool("get_b", MARKUP), tool("zap")]
    scene.ok("POST", "/servers", {"name": "mail", "url": upstreams.new(tools=tools).url})
    assert "mail" in admin.read("registry")
    page = admin.submit("registry/mcp_server/mail", verb="read").text
    assert shows_as_text(page)
    boxes = dict(re.findall(r'<textarea name="(contract-\w+)".*?>(.*?)</textarea>', page, re.DOTALL))
    send, get_a, _, zap = (name.removeprefix("contract-") for name in boxes)
    form = boxes | {"digest": hidden(page, "digest"), "accept": get_a, "left_out": zap}

    mistyped = admin.submit("registry/reviews/mail", **form | {f"contract-{send}": "efect: write"})
    assert (mistyped.status_code, "efect: write</textarea>" in mistyped.text) == (400, True)
    assert admin.submit("registry/reviews/mail", **form | {"digest": "0" * 64}).status_code == 409
    admin.submit("registry/reviews/mail", **form | {f"contract-{send}": "approval: human"}).raise_for_status()

    server = scene.ok("GET", "/servers/mail")
    assert (sorted(server["tools"]), server["without_contract"]) == (["get_a", "get_b", "send"], ["get_b"])
    assert server["contracts"]["send"]["approval"] == "human"


def test_the_queue_has_a_server_that_drifted_and_a_remote_that_nobody_read(scene, admin, upstreams):
    script = upstreams.new()
    scene.ok("POST", "/servers", {"name": "mail", "url": script.url})
    scene.ok("POST", "/servers/mail/approve", {"digest": scene.ok("POST", "/servers/mail/review")["digest"]})
    assert "Nothing waits" in admin.read("registry")
    script.tools = [tool("read", "Changed."), tool("send")]
    admin.submit("registry/mcp_server/mail", verb="read")
    scene.ok("POST", "/remotes", {"name": "courier", "url": script.url, "unsigned": True})
    assert re.search("mail.*Drifted.*courier.*In quarantine", admin.read("registry"), re.DOTALL)
    assert "Nobody has read it yet" in admin.read("registry/remote_agent/courier")


def test_a_draft_comes_into_force_only_if_it_passes_and_nobody_came_first(scene, admin):
    tests = "small: {tool: bank/pay, args: {amount: 5}, expect: deny}"
    failed = admin.submit("policy/edit", verb="activate", after=0, text=RULE, tests=tests)
    assert (failed.status_code, "policy.tests.yaml:1" in failed.text) == (400, True)
    assert "It is not in force yet" in admin.submit("policy/edit", verb="test", after=0, text=RULE).text
    scene.ok("PUT", "/policy", {"text": f"// {MARKUP}"})
    overtaken = admin.submit("policy/edit", verb="activate", after=0, text=RULE)
    assert (overtaken.status_code, shows_as_text(overtaken.text)) == (409, True)
    admin.submit("policy/edit", verb="activate", after=hidden(overtaken.text, "after"), text=RULE)
    assert scene.ok("GET", "/policy")["text"] == RULE
    assert shows_as_text(admin.submit("policy/revisions/1").text)


def test_a_tried_request_gives_its_rule_and_a_test_that_passes(scene, admin):
    scene.ok("PUT", "/policy", {"text": RULE})
    page = admin.submit("policy/try", tool="bank/pay", args='{"amount": 501}', amount="1.5", user=MARKUP).text
    assert ("policy.cedar:1" in page, shows_as_text(page)) == (True, True)
    test = html.unescape(re.search(r'copyable"><pre>(.*?)</pre>', page, re.DOTALL)[1])
    assert "expect: deny" in test
    assert scene.ok("POST", "/policy/test", {"text": RULE, "tests": test})["tests"] == 1


def test_every_page_says_that_the_tenant_is_only_observed(scene, admin):
    assert "Observe mode." not in admin.read("keys")
    with scene.transaction() as tx:
        observing.start(tx, COMMAND_LINE, tx.now + clock.HOUR, MARKUP)
    assert "Observe mode." in admin.read("keys")
    assert shows_as_text(admin.submit("policy/observe").raise_for_status().text)


def test_a_reviewer_sees_only_what_waits_and_an_admin_no_text(scene, admin, sign_in):
    waiting = scene.document("waits.txt", f"Words {MARKUP}", title=MARKUP)
    live = scene.document("live.txt", "Published words.", publish="true")
    private = scene.document("private.txt", "For Bob.", users="bob")
    reviewer = sign_in(scene.name, "approver", user="kim")
    listed = reviewer.read("knowledge")
    assert [one in listed for one in (waiting, live, private)] == [True, False, False]
    assert [reviewer.get(f"knowledge/{one}").status_code for one in (live, private)] == [403, 404]
    assert shows_as_text(listed)
    assert shows_as_text(reviewer.read(f"knowledge/{waiting}"))
    assert "Published words." not in admin.read(f"knowledge/{live}")
    assert admin.submit(f"knowledge/{waiting}/publish", version=1).status_code == 403
    assert "It is published." in reviewer.submit(f"knowledge/{waiting}/publish", version=1).text
    assert scene.ok("GET", f"/knowledge/documents/{waiting}")["published_version"] == 1


def test_a_readers_name_may_have_a_comma(scene, admin):
    document = scene.document("a.txt", "Words.")
    admin.submit(f"knowledge/{document}", verb="access", users="Lee, Ann\r\nbob\r\n").raise_for_status()
    assert scene.ok("GET", f"/knowledge/documents/{document}")["users"] == ["Lee, Ann", "bob"]


def test_a_note_is_its_own_users_to_commit_and_delete(scene, sign_in, visitor):
    note = scene.note("ann", MARKUP)
    ann, bob = (sign_in(scene.name, "user", user=name) for name in ("ann", "bob"))
    agent = visitor().enter("sign-in", key=scene.gateway.key(scene.name, "admin", "mcp", users=["ann"]))
    assert shows_as_text(ann.read("memory"))
    assert note not in bob.read("memory")
    assert [one.submit(f"memory/{note}", verb="commit").status_code for one in (bob, agent, ann)] == [
        404,
        403,
        200,
    ]
    assert note in ann.read("memory", committed=1)
    assert note not in ann.submit(f"memory/{note}", verb="delete").raise_for_status().text


def test_bad_input_is_refused_in_words(scene, admin):
    digest, document = scene.version("helper", {}), scene.document("a.txt", "Words.")
    huge = "9" * 18
    for address, form in [
        ("registry/gadget/helper", None),
        (f"{ONE}?version={huge}", None),
        (ONE, {"verb": "explode"}),
        (ONE, {"verb": "canary", "digest": digest, "percent": "0"}),
        (ONE, {"verb": "promote"}),
        ("registry/reviews/none", {}),
        ("policy/revisions/9", {}),
        ("policy/decisions/x", None),
        (f"policy/decisions/{huge}", None),
        ("policy/edit", {"text": "forbid ("}),
        ("policy/observe", {}),
        *(
            ("policy/try", {"tool": "a/b"} | more)
            for more in ({"args": "[]"}, {"more": "- a"}, {"amount": "NaN"})
        ),
        (f"knowledge/{document}?version={huge}", None),
        (f"knowledge/{document}", {"verb": "access", "data_class": "top"}),
    ]:
        page = admin.get(address) if form is None else admin.submit(address, **form)
        assert (400 <= page.status_code < 500, 'role="alert"' in page.text) == (True, True), (address, form)


def test_unplayed_cases_show_before_the_first_attempt_to_approve(gateway, sign_in, tmp_path):
    scene = Scene(gateway, registry={"cases": {"agent/desk": [str(tmp_path)]}})
    lead = sign_in(scene.name, "admin")
    for name, owed in (("desk", True), ("other", False)):
        scene.version(name, {"instructions": "Help."}, kind=Kind.AGENT)
        page = lead.read(f"registry/agent/{name}")
        assert ('name="override"' in page, "tallygate registry test" in page) == (owed, owed)
