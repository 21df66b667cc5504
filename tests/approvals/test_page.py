import re

import pytest

from tallygate.approvals import visible
from tallygate.core.callers import COMMAND_LINE
from tallygate.identity import keys
from tests.support.workers import wait_out_the_caches


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


def post(agent, request_id, headers=None, **form):
    return agent.gateway.http.post(f"/review/{request_id}", data=form, headers=headers)


def ticket(page):
    return re.search(r'name="ticket" value="(.*?)"', page.text)[1]


def test_the_link_alone_shows_and_changes_nothing(agent):
    asked, key = agent.ask().id, agent.approver().key
    page = agent.gateway.http.get(f"/review/{asked}", params={"key": key, "answer": "approve"})
    assert page.text == agent.gateway.http.get("/review/apr_none").text
    assert post(agent, asked, key=key, answer="approve").status_code == 200
    assert agent.ask().status == "pending"

    policy = page.headers["content-security-policy"]
    assert ("default-src 'none'" in policy, "unsafe" in policy, "<script" in page.text) == (
        True,
        False,
        False,
    )
    assert "frame-ancestors 'none'" in policy


@pytest.mark.parametrize(("answer", "status"), [("approve", "granted"), ("reject", "rejected")])
def test_a_person_signs_in_reads_and_answers(agent, answer, status):
    asked, key = agent.ask().id, agent.approver("bob").key
    page = post(agent, asked, key=key)
    for text in ("Refund 25 to order A-17", "25 EUR", "shop.example", "cannot be undone", "Not vouched for"):
        assert text in page.text
    assert (key in page.text, "set-cookie" in page.headers) == (False, False)

    answered = post(agent, asked, ticket=ticket(page), answer=answer, reason="As agreed <b>")
    assert ("As agreed &lt;b&gt;" in answered.text, "<button" in answered.text) == (True, False)
    assert agent.ask().status == status
    assert post(agent, asked, ticket=ticket(page), answer="approve").status_code == 409


def test_an_answer_needs_this_requests_ticket_and_a_key_that_still_works(agent):
    asked, other, approver = agent.ask().id, agent.ask(tool="other").id, agent.approver()
    form = {"ticket": ticket(post(agent, asked, key=approver.key)), "answer": "approve"}
    assert post(agent, other, **form).status_code == 401
    assert post(agent, asked, ticket="forgéd", answer="approve").status_code == 401
    assert post(agent, asked, **form | {"answer": "maybe"}).status_code == 400
    assert post(agent, asked, **form, reason="x" * 2001).status_code == 413
    for headers in ({"sec-fetch-site": "same-site"}, {"origin": "https://evil.example"}):
        assert post(agent, asked, headers, **form).status_code == 403
    with agent.transaction() as tx:
        keys.revoke(tx, COMMAND_LINE, approver.id)
    wait_out_the_caches()
    assert post(agent, asked, **form).status_code == 401
    assert agent.steps() == ["request", "request"]


def test_the_key_that_asked_is_offered_no_answer(agent):
    page = post(agent, agent.ask().id, key=agent.key.key)
    assert ("the credential that asked cannot answer" in page.text, "<button" in page.text) == (True, False)


def test_a_models_text_stays_text(agent):
    attack = '"><script>alert(1)</script>{{ 7*7 }}\u202e'
    agent.ask()
    arguments = {"order": attack, "to": "kim@sh\u043ep.example", attack: {attack: [attack]}}
    page = post(agent, agent.ask(arguments=arguments).id, key=agent.approver().key).text
    assert not any(text in page for text in ("<script", "\u202e"))
    assert "&lt;/script&gt;{{ 7*7 }}<mark>[U+202E]</mark>" in page
    assert "sh\u043e<mark>[U+043E]</mark>p.example" in page


@pytest.mark.parametrize(
    ("text", "prose", "exact"),
    [
        ("退款给张三", "退款给张三", "退款给张三"),
        ("café", "café", "café[U+00E9]"),
        ("да", "да", "д[U+0434]а[U+0430]"),
        ("pаy", "pа[U+0430]y", "pа[U+0430]y"),
        ("１0", "１[U+FF11]0", "１[U+FF11]0"),
        *(
            (f"a{blank}b", *[f"a[U+{ord(blank):04X}]b"] * 2)
            for blank in "\n\xa0\u200b\u2800\u3164\ufe0f\U000e0041"
        ),
    ],
)
def test_hidden_and_look_alike_characters_are_spelled_out(text, prose, exact):
    assert (visible.prose(text), visible.exact(text)) == (prose, exact)
