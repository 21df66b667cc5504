"""The list of audit actions that cases are held against follows the source."""

import ast
from pathlib import Path

import tallygate
from tallygate.assurance import events


def recorded_actions():
    for path in Path(tallygate.__file__).parent.rglob("*.py"):
        if "audit.record(" in (source := path.read_text()):
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "record":
                    yield from (each.value for each in node.args[2:3] if isinstance(each, ast.Constant))


def test_every_action_that_the_source_spells_out_is_known():
    spelled = {action for action in recorded_actions() if "." in action}
    assert len(spelled) > 30
    assert [action for action in spelled if not events.is_event(action)] == []
