import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_manual_lists_every_kind_of_alert_that_the_code_names():
    source = "".join(file.read_text() for file in (ROOT / "src/tallygate").rglob("*.py"))
    raised = set(re.findall(r'raise_alert\(\s*tx,\s*"([\w.]+)"', source))
    table = (ROOT / "docs/alerts.md").read_text()
    assert "incident.open" in raised
    assert {kind for kind in raised if f"`{kind}`" not in table} == set()
