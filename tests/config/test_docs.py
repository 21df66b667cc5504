import re
import subprocess
import sys
from pathlib import Path

import pytest

from tallygate.config import Config
from tallygate.config.document import Document
from tallygate.config.loader import validate

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
#: Passes for a key, a token and a webhook's secret alike. Each variable gets its own, by number.
ANY_SECRET = "whsec_{:A>44}"


def examples():
    """Every block marked `yaml`. Another program's file is marked `yaml title=NAME`."""
    for page in PAGES:
        text = page.read_text()
        for block in re.finditer(r"^```ya?ml\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            yield pytest.param(block[1], id=f"{page.name}:{text.count(chr(10), 0, block.start()) + 1}")


@pytest.mark.parametrize("example", list(examples()))
def test_each_example_is_a_valid_config(tmp_path, example):
    """One that shows only `auth` is put inside a server."""
    (tmp_path / "example.yaml").write_text(example)
    names = re.findall(r"\$\{(\w+)\}", example)
    environ = {name: ANY_SECRET.format(number) for number, name in enumerate(names)}
    document = Document(tmp_path / "example.yaml", environ)
    if set(document.value) == {"auth"}:
        document.value = {
            "tenants": {"a": {"servers": {"s": {"url": "https://a.example", **document.value}}}}
        }
    assert validate(document, Config).model_fields_set


def test_the_reference_is_current():
    script = ROOT / "scripts" / "config_reference.py"
    done = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
