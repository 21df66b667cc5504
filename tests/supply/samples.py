"""Dependency files as their tools write them, and short ways to examine them."""

import json

from tallygate.config.supply_chain import SupplyChain
from tallygate.supply import Subject, examine

DIGEST = "ab" * 32
COMMIT = "c0ffee12" * 5
HASH = "sha256:" + "12" * 32

FILES = {
    "requirements.txt": f"""# pinned by José
Flask[async]==3.0.0 ; python_version >= "3.9" \\
    --hash={HASH}
zope.interface>=6  # a range
-e .
-e git+https://bot:hunter2@git.test/acme/kit.git@{COMMIT}#egg=kit
""",
    "uv.lock": f"""version = 1
[[package]]
name = "app"
source = {{ editable = "." }}
[[package]]
name = "idna"
version = "3.7"
source = {{ registry = "https://index.test/simple" }}
wheels = [{{ url = "https://index.test/idna.whl", hash = "{HASH}" }}]
[[package]]
name = "kit"
version = "0.1"
source = {{ git = "https://git.test/kit?branch=main#{COMMIT}" }}
""",
    "poetry.lock": f"""[[package]]
name = "PyYAML"
version = "6.0.1"
files = [{{ file = "PyYAML-6.0.1-py3-none-any.whl", hash = "{HASH}" }}]
""",
    "pyproject.toml": """[project]
dependencies = ["idna>=3", "anyio==4.1"]
[dependency-groups]
dev = ["ruff", { include-group = "lint" }]
[tool.poetry.dependencies]
python = "^3.11"
click = { version = "8.1.7" }
""",
    "run.py": '# /// script\n# dependencies = [\n#   "rich==13.7.0",\n# ]\n# ///\nprint(1)\n',
    "package.json": json.dumps(
        {"dependencies": {"zod": "^3.0.0", "pad": "npm:left-pad@1.3.0", "mine": "file:../mine"}}, indent=1
    ),
    "package-lock.json": json.dumps(
        {
            "lockfileVersion": 3,
            "packages": {
                "": {"name": "app", "version": "1.0.0"},
                "node_modules/mine": {"resolved": "../mine", "link": True},
                "node_modules/zod": {
                    "version": "3.23.8",
                    "resolved": "https://index.test/zod/-/zod-3.23.8.tgz",
                    "integrity": "sha512-" + "A" * 86 + "==",
                    "license": "MIT",
                },
                "node_modules/zod/node_modules/@acme/ms": {"version": "2.1.3", "license": "See the README"},
            },
        },
        indent=1,
    ),
}


def examined(files=(), settings=None, *, name="sample", digest=DIGEST, **subject):
    encoded = {path: text if isinstance(text, bytes) else text.encode() for path, text in dict(files).items()}
    return examine(Subject(name, digest, files=encoded, **subject), SupplyChain.model_validate(settings))


def packages(result):
    return {(component["name"], component.get("version")) for component in result.sbom["components"]}


def rules(result):
    return [(finding.rule, finding.severity) for finding in result.findings]


def advisory(id, ecosystem, name, *events, versions=(), **more):
    """An OSV record. Each event is like `introduced 1.0`."""
    kind = "SEMVER" if ecosystem == "npm" else "ECOSYSTEM"
    ranges = [{"type": kind, "events": [dict([event.split()]) for event in events]}] if events else []
    affected = {"package": {"ecosystem": ecosystem, "name": name}, "ranges": ranges, "versions": versions}
    return {"id": id, "affected": [affected], **more}
