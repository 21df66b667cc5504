"""Writing and recalling, through the hub."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select, update

from tallygate.memory import retention, tables
from tallygate.store.tables import payloads
from tests.support.mcp_team import refused


def test_notes_are_found_by_english_and_chinese_words_and_never_stored_in_clear(new_team, gateway):
    team = new_team()
    ann = team.agent()
    notes = [
        "Prefers invoices in euros",
        "Deliveries go to the back door",
        "用户喜欢喝绿茶",
        "发票请寄到上海",
    ]
    for note in notes:
        assert ann.remember(note)["status"] == "committed"

    assert ann.texts("What is the INVOICE currency?") == [notes[0]]
    assert ann.texts("delivery door, euro") == [notes[1], notes[0]]
    assert ann.texts("绿茶") == ann.texts("茶") == [notes[2]]
    assert ann.texts("我的发票寄到哪里") == [notes[3]]
    assert ann.texts("the weather") == ann.texts("?!") == []
    assert ann.texts(limit=2) == [notes[3], notes[2]]
    with gateway.installation.database.connect() as connection:
        stored = [connection.execute(select(table)).all() for table in (tables.notes, tables.terms, payloads)]
    assert "euros" not in f"{[[tuple(row) for row in rows] for rows in stored]}{team.events(None)}"


def test_a_namespace_comes_from_the_credential(new_team):
    team = new_team(memory={"shared_agents": ["channel-*"]})
    team.agent("ann").remember("Likes green tea")
    team.agent("ann", "channel-bot").remember("The team drinks black tea")

    assert team.agent("ann").texts("tea") == ["Likes green tea"]
    assert team.agent("bob", "channel-bot").texts("tea") == ["The team drinks black tea"]
    for other in (team.agent("bob"), team.agent("ann", "mailer"), team.agent(None), new_team().agent("ann")):
        assert other.texts("tea") == other.texts() == []
    assert refused(team.agent("bob").call("recall", user="ann")) == ("denied", "invalid_arguments")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"text": "The key is ghp_" + "a1B2c3" * 6}, "secret"),
        ({"text": "my password is Hunter2!x9"}, "secret"),
        ({"text": "我的密码是 Hunter2!x9"}, "secret"),
        ({"text": "  "}, "invalid_arguments"),
        ({"text": "x" * 4001}, "invalid_arguments"),
        ({"text": "Likes tea", "purpose": "marketing"}, "unknown_purpose"),
    ],
)
def test_what_cannot_be_kept_is_refused_with_its_cause(new_team, arguments, reason):
    ann = new_team().agent()
    assert refused(ann.call("remember", **arguments)) == ("denied", reason)
    assert ann.texts() == []


def test_rival_writes_leave_one_note_on_a_topic_and_keep_to_the_cap(new_team):
    ann = new_team(memory={"max_notes": 2}).agent()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: ann.remember(f"Sits at desk {n}", topic="Desk"), range(6)))
    assert len(ann.texts("desk")) == 1

    first = ann.remember("Likes tea\0")
    assert ann.remember("likes  TEA\0") == first | {"reasons": ["duplicate"]}
    assert refused(ann.call("remember", text="Likes cake")) == ("denied", "memory_full")
    ann.remember("Works from home", topic="desk")
    assert ann.texts("desk") == ["Works from home"]


@pytest.mark.anyio
async def test_a_note_lasts_no_longer_than_its_purpose_allows(new_team, gateway):
    team, database = new_team(), gateway.installation.database
    ann = team.agent()
    task, short = ann.remember("Call back", purpose="task", days=99), ann.remember("Call again", days=8)
    assert task["expires_at"] < short["expires_at"]

    with database.transaction(team.name) as tx:
        tx.connection.execute(
            update(tables.notes).where(tables.notes.c.id == task["id"]).values(expires_at=1)
        )
    assert ann.texts("call") == ann.texts() == ["Call again"]
    await retention.sweep(database)
    with database.connect() as connection:
        for table in (tables.notes, tables.terms):
            assert connection.scalar(select(func.count()).where(table.c.id == task["id"])) == 0


def test_an_agent_forgets_only_its_own_notes_and_only_if_the_user_says_so(new_team):
    team = new_team()
    ann = team.agent()
    note = ann.remember("Likes tea")["id"]

    assert refused(ann.in_run().call("forget", id=note))[0] == "needs_confirmation"
    assert refused(team.agent("bob").in_run(f"Forget {note}").call("forget", id=note))[1] == "note_not_found"
    assert not ann.in_run(f"Forget {note}").call("forget", id=note).get("isError")
    assert ann.texts("tea") == []


def test_a_remark_about_a_password_is_kept(new_team):
    ann = new_team().agent()
    for remark in ("my password is too short", "The password is expired.", "我的密码是新的"):
        assert ann.remember(remark)["status"] == "committed"
