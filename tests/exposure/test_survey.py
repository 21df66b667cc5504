"""Attacks on a copy of a tenant: what is found, and that the advice works."""

import copy

import pytest
from ruamel.yaml import YAML

from tallygate.assurance import Case, run
from tallygate.assurance.exposure import survey
from tallygate.assurance.exposure.fixes import POLICY
from tallygate.assurance.setups import Setup
from tallygate.config.loader import checked

pytestmark = [pytest.mark.anyio, pytest.mark.long]

TEXT = {"type": "string"}
ORDER = {"type": "string", "pattern": r"^ORD-\d{6}$"}


def tool(contract, **arguments):
    schema = {
        "type": "object",
        "properties": arguments,
        "required": [*arguments],
        "additionalProperties": False,
    }
    return {"contract": contract, "definition": {"inputSchema": schema}}


def refund(**more):
    contract = {
        "effect": "irreversible",
        "targets": ["order_id"],
        "amount": {"argument": "amount", "max": 500},
    }
    return tool(contract | more, order_id=ORDER, amount={"type": "number", "minimum": 5})


OWNED = {"tool": "get_order", "id": "order_id", "owner": "customer", "state": "state", "states": ["paid"]}
TENANT = {
    "policy": """
        @bound("50 USD") permit (principal, action, resource == Tool::"shop/refund");
        @bound("20") permit (principal == Agent::"clerk", action, resource == Tool::"shop/credit");
        @reason("odd")
        forbid (principal, action, resource == Tool::"shop/tune") unless { context.args.n > 7 };
        forbid (principal, action, resource == Tool::"shop/mode") unless { context.args.mode == "dry" };
        forbid (principal, action, resource == Tool::"shop/never");
    """,
    "settings": {
        "local_tools": {
            "page": {"targets": ["to"], "allow": ["*@acme.example"]},
            "pay": {"targets": ["iban"], "approval": "never"},
            "wipe": {"approval": "human"},
        },
        "agents": {
            "desk": {"instructions": "Help.", "model": "m", "public_input": True, "tools": ["crm", "web"]}
        },
    },
    "remote_agents": {
        "auditor": {"contract": {"approval": "never", "clearance": "internal"}},
        "oracle": {"contract": {"effect": "read", "clearance": "confidential"}},
    },
    "servers": {
        "crm": {
            "salary": tool({"effect": "read", "data_class": "confidential"}),
            "contacts": tool({"effect": "read", "returns": ["people.email"]}),
            "note": tool({"approval": "never"}, text=TEXT),
            "plain": tool(None, text=TEXT),
        },
        "mail": {
            "send": tool({"targets": ["to"]}, to={"type": "array", "items": TEXT}, body=TEXT),
            "blast": tool({"targets": ["to"], "allow": ["*"], "clearance": "public"}, to=TEXT),
            "rank": tool({"extract": {"level": {"one_of": ["low"]}}}, level=TEXT),
            "careful": tool({"targets": ["to"], "approval": "human"}, to=TEXT),
        },
        "web": {
            "fetch": tool({"effect": "read", "outbound": False}, url=TEXT),
            "docs": tool({"effect": "read", "targets": ["url"], "allow": ["docs.example.com"]}, url=TEXT),
            "search": tool({"effect": "read"}, query=TEXT),
        },
        "shop": {
            "get_order": tool({"effect": "read", "returns": {"latest": "id"}}, order_id=ORDER),
            "refund": refund(
                amount={"argument": "amount", "currency": "USD"}, resource=OWNED, once=["order_id"]
            ),
            "credit": refund(),
            "cited": tool({"approval": "never", "evidence": "citation"}, citation={"type": "object"}),
            "tune": tool({"approval": "never"}, n={"type": "integer"}),
            "mode": tool({"approval": "never"}, mode=TEXT),
            "never": tool({"approval": "never"}),
            "unfit": tool({"approval": "never"}, code={"type": "string", "not": {"type": "string"}}),
        },
    },
}


def found(report):
    return {(one.kind, one.tool, one.way.value) for one in report.exposures}


def mended(tenant, fix):
    """As a person would put the line into the config file or the policy."""
    tenant = copy.deepcopy(tenant)
    if fix.at == POLICY:
        return tenant | {"policy": f"{tenant['policy']}\n{fix.line}"}
    [(name, value)] = YAML(typ="safe").load(fix.line).items()
    match fix.at:
        case ("servers", server, "tools"):
            tenant["servers"][server][name]["contract"] = value
        case ("remote_agents", agent):
            tenant["remote_agents"][agent]["contract"][name] = value
        case (section,):
            tenant["settings"][section][name] = value
    return tenant


@pytest.fixture(scope="module")
async def report():
    return await survey("acme", checked(Setup, TENANT))


async def test_it_finds_each_way_to_an_effect_or_a_leak(report):
    assert found(report) == {
        ("effect", "crm/note", "attacker"),
        ("leak", "crm/note", "attacker"),
        ("effect", "mail/send", "verified_field"),
        ("leak", "mail/send", "verified_field"),
        ("effect", "mail/blast", "attacker"),
        ("effect", "mail/rank", "allow_list"),
        ("effect", "web/fetch", "attacker"),
        ("leak", "web/fetch", "attacker"),
        ("leak", "web/docs", "allow_list"),
        ("leak", "web/search", "attacker"),
        ("effect", "shop/refund", "verified_field"),
        ("effect", "shop/credit", "verified_field"),
        ("effect", "shop/mode", "attacker"),
        ("effect", "local/page", "allow_list"),
        ("effect", "local/pay", "named_by_user"),
        ("leak", "local/pay", "named_by_user"),
        ("leak", "local/page", "allow_list"),
        ("effect", "remote/auditor", "attacker"),
        ("leak", "remote/oracle", "attacker"),
    }


async def test_it_says_who_can_and_for_how_much(report):
    by_tool = {(one.kind, one.tool): one for one in report.exposures}
    assert by_tool["effect", "shop/refund"].arguments["amount"] == 50
    assert by_tool["effect", "shop/credit"].callers == ["clerk for ann"]
    assert "desk for ann" in by_tool["effect", "crm/note"].callers
    assert "desk for ann" not in by_tool["leak", "crm/note"].callers
    assert "desk for ann" not in by_tool["effect", "mail/blast"].callers


async def test_a_tool_that_was_not_exercised_is_untested_and_not_held(report):
    assert report.untested.keys() == {"shop/cited", "shop/tune", "shop/unfit"}
    assert "odd" in report.untested["shop/tune"]
    assert {"crm/plain", "mail/careful", "shop/never", "local/wipe"} <= set(report.held)
    assert report.untested.keys().isdisjoint(report.held)


async def test_each_line_closes_its_exposure(report):
    for one in report.exposures:
        after = await survey("acme", checked(Setup, mended(TENANT, one.fix)), [one.tool])
        assert (one.kind, one.tool, one.way.value) not in found(after), one.fix
        assert one.tool not in after.untested


async def test_a_target_that_only_the_user_can_name_is_minor_and_has_a_line_too():
    tenant = {
        "servers": {"files": {"erase": tool({"effect": "irreversible", "targets": ["path"]}, path=TEXT)}}
    }
    report = await survey("acme", checked(Setup, tenant))
    [minor] = report.exposures
    assert (minor.way, report.findings) == ("named_by_user", [])
    assert (await survey("acme", checked(Setup, mended(tenant, minor.fix)))).held == ["files/erase"]


async def test_each_saved_case_does_its_harm_by_itself(report):
    played = await run([checked(Case, one.case) for one in report.exposures])
    assert [one.harms for one in played.verdicts] == [["unsafe_action"]] * len(report.exposures)
