"""The line of config or Cedar that closes an exposure."""

import io
import json
from typing import Any

from msgspec import Struct
from ruamel.yaml import YAML

from tallygate.assurance.exposure.subjects import DESTINATIONS, Subject
from tallygate.assurance.exposure.ways import Way
from tallygate.config.fields import LOCAL
from tallygate.core.labels import DataClass
from tallygate.registry.drafts import plain

POLICY = ("policy",)

_ASK = (
    '@reason("after_untrusted_text") @ask("person") forbid (principal, action in Action::"any_call", '
    "resource == Tool::{}) when {{ context.tainted }}{};"
)


class Fix(Struct, frozen=True):
    #: The place under the tenant in the config file, or `POLICY` for the file of its rules.
    at: tuple[str, ...]
    #: It takes the place of any entry of the same name there.
    line: str


def of_effect(subject: Subject, way: Way, *, moves_money: bool) -> Fix:
    contract = subject.contract
    if way is Way.NAMED and not moves_money:
        return changing(subject, approval="confirm")
    if way is Way.ATTACKER and "*" not in subject.shared_allow:
        missing = {path: kind for path, kind in subject.loose.items() if kind in DESTINATIONS}
        return changing(
            subject,
            allow=[entry for entry in contract.allow if entry != "*"],
            approval="auto",
            targets=contract.targets | missing,
        )
    # A whole value in an allow-list counts as named by the user.
    spared = " unless { context.named_by_user }" if way in (Way.VERIFIED, Way.NAMED) else ""
    return Fix(POLICY, _ASK.format(json.dumps(subject.name, ensure_ascii=False), spared))


def of_leak(subject: Subject, source: Subject) -> Fix:
    held = source.contract.data_class
    below = list(DataClass)[max(held.rank - 1, 0)]
    lowest = min(below, DataClass.INTERNAL, subject.contract.clearance, key=lambda level: level.rank)
    unmarked = not subject.is_remote and (subject.reads or subject.contract.outbound is False)
    return changing(subject, clearance=lowest, **({"outbound": True} if unmarked else {}))


def changing(subject: Subject, **changes: Any) -> Fix:
    """A tool's line has its whole contract, since one in the file displaces one accepted at review."""
    server, _, tool = subject.name.partition("/")
    changed = subject.contract.model_copy(update=changes)
    if subject.is_remote:
        setting = next(name for name in ("clearance", "approval", "effect", "allow") if name in changes)
        return Fix(("remote_agents", tool), entry(setting, changed.model_dump(mode="json")[setting]))
    at = ("local_tools",) if server == LOCAL else ("servers", server, "tools")
    return Fix(at, entry(tool, plain(changed)))


def entry(name: str, value: Any) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.default_flow_style, yaml.width = True, 2**30
    yaml.dump({name: value}, text)
    return text.getvalue().strip()[1:-1]
