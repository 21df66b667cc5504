"""What is guessed about a tool, and what is found wrong with a contract."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from tallygate.config.contracts import Contract
from tallygate.config.servers import Server
from tallygate.registry import drafts, faults, reports
from tallygate.registry.guesses import guess
from tests.registry.upstream import taking, tool

READ_ONLY = {"annotations": {"readOnlyHint": True}}


@pytest.mark.parametrize(
    ("definition", "effect"),
    [
        (taking("get_refund", "id"), "read"),
        (taking("crm.listContacts"), "read"),
        (taking("directory_tree", "path", **READ_ONLY), "read"),
        (taking("directory_tree", "path"), "write"),
        (taking("查询"), "write"),
        (taking("get_ticket", annotations={"readOnlyHint": False}), "write"),
        (taking("get_or_create_user"), "write"),
        (taking("mark_read"), "write"),
        (taking("get_report", "output_path"), "write"),
        (taking("fetch", "url", "method"), "write"),
        (taking("refund_order"), "irreversible"),
        (taking("find_and_book"), "irreversible"),
        (taking("delete_all", **READ_ONLY), "irreversible"),
        (taking("search", "sql", **READ_ONLY), "irreversible"),
        (taking("tidy", annotations={"destructiveHint": True}), "irreversible"),
    ],
)
def test_the_effect_leans_to_the_safe_side(definition, effect):
    assert guess(definition).effect == effect


@pytest.mark.parametrize("argument", ["url", "imageURLs", "url_to_open", "hostname"])
def test_a_read_that_takes_a_url_is_a_fetch(argument):
    assert guess(taking("get_page", argument, "path")) == Contract(effect="read", targets={argument: "url"})


def test_a_write_gets_targets_an_amount_and_a_key():
    definition = taking("create_payout", "iban", "order_id", "amount_cents", "currency", "idempotencyKey")
    assert drafts.plain(guess(definition)) == {
        "effect": "irreversible",
        "targets": {"iban": "account", "order_id": "id"},
        "amount": {"argument": "amount_cents", "currency": "$args.currency"},
        "idempotency": {"argument": "idempotencyKey"},
    }


def test_targets_are_found_through_lists_and_references():
    people = {"anyOf": [{"type": "array", "items": {"$ref": "#/$defs/Person"}}, {"type": "null"}]}
    schema = {
        "properties": {"people": people, "body": {"type": "string"}, "attach_file": {"type": "boolean"}},
        "$defs": {"Person": {"type": "object", "properties": {"at": {"format": "email"}}}},
    }
    assert guess(tool("send", inputSchema=schema)).targets == {"people.at": "address", "body": "text"}


@pytest.mark.parametrize("member", [{"type": "object"}, {"$ref": "#"}])
def test_a_write_whose_targets_cannot_all_be_listed_asks(member):
    schema = {"properties": {"id": {}, "a": member, "b": member}}
    assert guess(tool("update", inputSchema=schema)).approval == "confirm"


KEYWORDS = st.sampled_from(["properties", "items", "anyOf", "$ref", "type", "format", "url", "#", "", "."])
SCHEMAS = st.recursive(
    st.none() | st.booleans() | KEYWORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYWORDS, inner, max_size=3),
    max_leaves=8,
)


@example(name="get", argument="", member={"type": "boolean"}, hints=None)
@given(name=st.text(min_size=1), argument=st.text(), member=SCHEMAS, hints=SCHEMAS)
def test_any_definition_gets_a_draft_that_survives_yaml(name, argument, member, hints):
    schema = {"properties": {f"{argument}_url": member}}
    content = {"items": {f"tool/{name}": tool(name, inputSchema=schema, annotations=hints)}}
    draft = drafts.with_drafts(content, Server(command="x"))["drafts"][name]["contract"]
    text = reports.as_yaml([reports.Entry("tool", name, "added", None, [], 0, draft=draft)])
    assert text.isascii()
    assert YAML(typ="safe").load(text) == {"tools": {name: draft}}


TOOLS = {
    "refund": taking("refund", "order_id", "amount"),
    "get_order": taking("get_order", "order_id"),
    "close": taking("close", "order_id"),
    "loose": tool("loose"),
}


def faults_of(name, **contract):
    contracts = {"get_order": Contract(effect="read"), "close": Contract(), name: Contract(**contract)}
    return " ".join(faults.find("shop", TOOLS, contracts, {}.get).get(name, []))


@pytest.mark.parametrize(
    ("contract", "fault"),
    [
        ({"targets": ["orderid"]}, "targets: the tool has no argument 'orderid' (did you mean 'order_id'?)"),
        ({"targets": ["order_id.x"]}, "no argument 'order_id.x'"),
        ({"once": ["order"]}, "once:"),
        ({"bind": {"user": "user"}}, "bind:"),
        ({"amount": {"argument": "amount", "currency": "$args.unit"}}, "no argument 'unit'"),
        ({"idempotency": "key"}, "idempotency:"),
        ({"resource": {"tool": "close", "id": "order_id"}}, "'effect: read'"),
        ({"resource": {"tool": "get_order", "id": "amount"}}, "'get_order' has no argument 'amount'"),
        ({"reconcile": {"tool": "other/get_order"}}, "no reviewed tool 'other/get_order'"),
        ({"final_state": {"tool": "get_order", "expect": {"paid": "$args.sum"}}}, "no argument 'sum'"),
    ],
)
def test_a_name_that_is_not_there_is_a_fault(contract, fault):
    assert fault in faults_of("refund", **contract)


def test_a_sound_contract_has_no_fault():
    assert not faults_of("refund", targets=["*"], resource={"tool": "shop/get_order", "id": "order_id"})
    assert not faults_of("loose", targets=["anything.at.all"])


def test_wildcards_over_a_schema_that_refers_to_itself_come_to_an_end():
    schema = {"type": "object", "properties": {f"m{n}": {"$ref": "#"} for n in range(100)}}
    contracts = {"tree": Contract(targets=["*.*.*.*.*.*.absent"])}
    assert (
        "no argument" in faults.find("shop", {"tree": {"inputSchema": schema}}, contracts, {}.get)["tree"][0]
    )
