import copy

import pytest

from tallygate.config import Config
from tallygate.threats import reviews, surface

SECRET = "hunter2-hunter2"
BASE = {
    "providers": {"main": {"api": "openai", "api_key": SECRET, "region": "eu"}},
    "tenants": {
        "acme": {
            "regions": ["eu"],
            "flow": {"agents": {"desk": {"public_input": True}}},
            "servers": {
                "mail": {
                    "url": f"https://mail.example/{SECRET}?key={SECRET}",
                    "headers": {"Authorization": SECRET},
                    "tools": {"send": {"targets": ["to"]}},
                },
                "files": {"command": "files", "args": [SECRET], "env": {"KEY": SECRET}},
            },
        }
    },
}
ACME = "tenants.acme"


def surface_with(path=None, value=None):
    values = place = copy.deepcopy(BASE)
    if path:
        *sections, name = path.split(".")
        for section in sections:
            place = place.setdefault(section, {})
        place[name] = value
    return {"config": list(surface.of_config(Config.model_validate(values)))}


def asked(path, value):
    changes = reviews.changes(reviews.renewed(None, surface_with(), "", ""), surface_with(path, value))
    return {change.kind for change in changes if change.asks_for_review}


@pytest.mark.parametrize(
    ("path", "value", "kinds"),
    [
        ("providers.other", {"api": "anthropic"}, "provider"),
        ("providers.main.base_url", "https://elsewhere.example/v1", "provider"),
        ("providers.main.region", "us", "region"),
        (f"{ACME}.regions", None, "region"),
        (f"{ACME}.servers.mail.tools.delete", {"effect": "irreversible"}, "write_tool"),
        (f"{ACME}.servers.mail.tools.send.approval", "never", "write_tool"),
        (f"{ACME}.servers.mail.tools.send.effect", "read", "data_source"),
        (f"{ACME}.local_tools.pay", {}, "write_tool"),
        (f"{ACME}.allow_networks", ["10.0.0.0/8"], "permission"),
        (f"{ACME}.servers.files.manifest", {"permissions": {"network": ["a.example"]}}, "permission server"),
        ("sandbox.profiles.default", {"network": ["a.example"]}, "permission"),
        (f"{ACME}.agents.bot", {"instructions": "Hi", "model": "m", "tools": ["mail"]}, "permission"),
        (f"{ACME}.servers.crm", {"url": "https://crm.example"}, "server"),
        ("shared_servers.wiki", {"url": "https://wiki.example", "tenants": ["acme"]}, "server"),
        (f"{ACME}.remote_agents.r", {"url": "https://r.example", "unsigned": True}, "remote_agent retention"),
        (f"{ACME}.knowledge", {}, "data_source"),
        (f"{ACME}.run_code", {}, "code_execution"),
        (f"{ACME}.browser", {"domains": ["a.example"]}, "browser"),
        (f"{ACME}.flow.agents", {}, "prompt_trust"),
        (f"{ACME}.flow.system_prompts", "untrusted", "prompt_trust"),
        (f"{ACME}.keep_days", 365, "retention"),
        (f"{ACME}.memory", {}, "data_source retention"),
        (f"{ACME}.monthly_budget", 9, ""),
        ("providers.main.api_key", "rotated", ""),
        (f"{ACME}.servers", {}, ""),
    ],
)
def test_what_asks_for_review(path, value, kinds):
    assert asked(path, value) == set(kinds.split())


def test_a_snapshot_holds_no_secret_and_reads_back(tmp_path):
    now = surface_with(f"{ACME}.servers.mail.tools.send.amount", {"argument": "sum", "max": "10.50"})
    reviews.renewed(None, now, "Security", "").write(tmp_path / "s.json")
    assert SECRET not in (tmp_path / "s.json").read_text()
    assert reviews.changes(reviews.read(tmp_path / "s.json"), now) == []


def test_a_review_with_no_store_keeps_what_the_store_had():
    both = surface_with() | {"store": [surface.Item(surface.Kind.SKILL, "acme/pdf", {})]}
    again = reviews.renewed(reviews.renewed(None, both, "", ""), surface_with(), "", "")
    assert reviews.changes(again, both) == reviews.changes(again, surface_with()) == []
