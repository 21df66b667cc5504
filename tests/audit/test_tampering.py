"""Each kind of tampering, done to the rows of both databases and to the lines of an export."""

import json

import pytest
from sqlalchemy import delete, insert, update

from tallygate import audit
from tallygate.audit.chain import GENESIS, link
from tallygate.audit.tables import events, heads
from tallygate.audit.verify import REREAD
from tallygate.core import jsonio
from tallygate.core.callers import GATEWAY
from tallygate.core.errors import Conflict, Refusal
from tests.support.gateway import Gateway

LENGTH = 6


def edit(**members):
    return lambda chain: [event | members if event["seq"] == 3 else event for event in chain]


def renumbered(chain):
    return [event | {"seq": seq} for seq, event in enumerate(chain, 1)]


def rehashed(chain):
    digest, result = GENESIS, []
    for event in chain:
        digest = link(digest, body_of(event))
        result.append(event | {"hash": digest.hex()})
    return result


def body_of(event):
    return jsonio.canonical({name: value for name, value in event.items() if name != "hash"})


#: How the chain is changed, and the record that the verifier must name.
PLAIN = {
    "edit": (edit(outcome="denied"), 3),
    "edit the time": (edit(time="2020-01-01T00:00:00.000Z"), 3),
    "add a member": (edit(note="approved"), 3),
    "edit and rehash one": (lambda c: rehashed(edit(outcome="denied")(c))[:3] + c[3:], 4),
    "delete": (lambda c: c[:2] + c[3:], 3),
    "delete the first": (lambda c: c[1:], 1),
    "delete and renumber": (lambda c: renumbered(c[:2] + c[3:]), 3),
    "reorder": (lambda c: renumbered([*c[:2], c[3], c[2], *c[4:]]), 3),
    "delete all": (lambda c: [], 1),
}
THOROUGH = {
    "cut the tail": (lambda c: c[:4], 5),
    "recompute": (lambda c: rehashed(edit(outcome="denied")(c)), LENGTH),
}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, new_database):
    with Gateway(tmp_path_factory.mktemp("audit"), database_url=new_database()) as gateway:
        yield gateway


@pytest.fixture
def tenant(gateway):
    name = gateway.tenant()
    grow(gateway, name, LENGTH - 1)
    return name


def grow(gateway, tenant, count):
    with gateway.installation.database.transaction(tenant) as tx:
        for number in range(count):
            audit.record(tx, GATEWAY, "test", run="run_1", detail={"n": number, "text": '审计\u2028"'})


def replace_rows(gateway, tenant, chain):
    """As someone who can write to the database would, with the head moved to match."""
    with gateway.installation.database.transaction(tenant) as tx:
        tx.connection.execute(delete(events).filter_by(tenant=tenant))
        for event in chain:
            place = {"seq": event["seq"], "hash": bytes.fromhex(event["hash"])}
            row = {"tenant": tenant, "run": event.get("run"), "body": body_of(event).decode(), **place}
            tx.connection.execute(insert(events).values(row))
            tx.connection.execute(update(heads).filter_by(tenant=tenant).values(place))


def verdicts(gateway, tenant, chain, anchors=()):
    replace_rows(gateway, tenant, chain)
    with gateway.installation.database.connect() as connection:
        stored = audit.verify_store(connection, tenant, anchors)
    return stored, audit.verify_export([json.dumps(event).encode() for event in chain], anchors)


def sign(gateway, tenant):
    notary = gateway.installation.notary
    with gateway.installation.database.connect() as connection:
        return notary.sign(connection, tenant).anchor(notary.public_key)


@pytest.mark.parametrize("name", PLAIN)
def test_plain_tampering_shows_without_a_checkpoint(gateway, tenant, name):
    tamper, first_bad = PLAIN[name]
    found = verdicts(gateway, tenant, tamper(gateway.events(tenant)))
    assert [(verdict.ok, verdict.first_bad) for verdict in found] == [(False, first_bad)] * 2


@pytest.mark.parametrize("name", THOROUGH)
def test_thorough_tampering_shows_against_a_checkpoint(gateway, tenant, name):
    tamper, first_bad = THOROUGH[name]
    anchor, chain = sign(gateway, tenant), tamper(gateway.events(tenant))

    assert all(verdict.ok for verdict in verdicts(gateway, tenant, chain))
    assert [verdict.first_bad for verdict in verdicts(gateway, tenant, chain, [anchor])] == [first_bad] * 2
    with pytest.raises(Conflict, match=f"record {first_bad} is bad"):
        sign(gateway, tenant)


def test_an_old_checkpoint_verifies_a_chain_that_has_grown(gateway, tenant):
    anchor = sign(gateway, tenant)
    grow(gateway, tenant, 2)
    found = verdicts(gateway, tenant, gateway.events(tenant), [anchor])
    assert [(verdict.ok, verdict.events, verdict.checkpoint) for verdict in found] == [(True, 8, LENGTH)] * 2


@pytest.mark.parametrize(
    ("statement", "first_bad"),
    [
        (update(events).filter_by(seq=3).values(run="run_2"), 3),
        (update(events).filter_by(seq=3).values(body="{"), 3),
        (delete(events).filter_by(seq=LENGTH), LENGTH),
        (update(heads).values(seq=LENGTH - 1), LENGTH - 1),
        (delete(heads), 1),
    ],
    ids=["hide from its run", "garble", "cut under the head", "move the head", "drop the head"],
)
def test_tampering_with_the_columns_shows(gateway, tenant, statement, first_bad):
    with gateway.installation.database.transaction(tenant) as tx:
        tx.connection.execute(statement.filter_by(tenant=tenant))
        assert audit.verify_store(tx.connection, tenant).first_bad == first_bad


def test_a_row_added_past_the_head_shows(gateway, tenant):
    chain = gateway.events(tenant)
    replace_rows(gateway, tenant, rehashed(renumbered([*chain, chain[-1]])))
    with gateway.installation.database.transaction(tenant) as tx:
        head = {"seq": LENGTH, "hash": bytes.fromhex(chain[-1]["hash"])}
        tx.connection.execute(update(heads).filter_by(tenant=tenant).values(head))
        assert audit.verify_store(tx.connection, tenant).first_bad == LENGTH + 1


def test_another_tenants_chain_does_not_pass_for_this_one(gateway, tenant):
    other = gateway.events(gateway.tenant())
    assert [v.first_bad for v in verdicts(gateway, tenant, other, [sign(gateway, tenant)])] == [1, 1]


def test_an_event_is_lost_with_the_change_that_failed(gateway, tenant):
    with pytest.raises(Refusal), gateway.installation.database.transaction(tenant) as tx:
        audit.record(tx, GATEWAY, "test")
        tx.flush()
        raise Refusal("no")
    assert len(gateway.events(tenant)) == sign(gateway, tenant).seq == LENGTH


def test_signing_rereads_only_the_end_of_a_long_chain_and_verifying_reads_it_all(gateway, tenant):
    notary, database = gateway.installation.notary, gateway.installation.database
    grow(gateway, tenant, REREAD)
    first = sign(gateway, tenant)
    grow(gateway, tenant, 5)
    with database.transaction(tenant) as tx:
        tx.connection.execute(update(events).filter_by(tenant=tenant, seq=3).values(run="run_2"))
    assert sign(gateway, tenant).seq == first.seq + 5
    with database.connect() as connection:
        assert notary.verify(connection, tenant).first_bad == 3
        with pytest.raises(Conflict, match="record 3 is bad"):
            notary.sign(connection, tenant, reread=True)


@pytest.mark.parametrize("change", [lambda c: rehashed(edit(outcome="denied")(c)), lambda c: c[:-1]])
def test_a_long_chain_that_does_not_extend_its_checkpoint_is_not_signed(gateway, tenant, change):
    grow(gateway, tenant, REREAD)
    sign(gateway, tenant)
    replace_rows(gateway, tenant, change(gateway.events(tenant)))
    with pytest.raises(Conflict, match="last checkpoint"):
        sign(gateway, tenant)
