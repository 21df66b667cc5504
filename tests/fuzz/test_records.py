"""The verifiers of checkpoints, exports and evidence, which read what an adversary may have had."""

import json

import pytest
from hypothesis import strategies as st

from tallygate import audit
from tallygate.incident import evidence
from tests.fuzz.refusing import only_refuses
from tests.fuzz.spoiling import EFFORT, damaged, spelled, spoiled
from tests.support.gateway import Gateway

pytestmark = [pytest.mark.long, pytest.mark.timeout(240 * EFFORT)]


@pytest.fixture(scope="module")
def preserved(tmp_path_factory):
    """A folder of evidence, and the key that signed it."""
    with Gateway(tmp_path_factory.mktemp("records")) as gateway:
        tenant = gateway.tenant()
        key = gateway.new_key(tenant).id
        opened = gateway.cli("incident", "open", tenant, "A stolen key", "--key", key)
        gateway.cli("incident", "preserve", opened["id"], "evidence")
        return gateway.folder / "evidence", gateway.installation.notary.public_key


def test_checkpoints(preserved):
    folder, key = preserved
    good = (folder / evidence.CHECKPOINT).read_bytes()
    inputs = damaged(good) | spoiled(json.loads(good)).map(spelled)
    only_refuses(lambda data: audit.Checkpoint.parse(data).anchor(key), good, inputs)


def test_exports(preserved):
    folder, key = preserved
    good = (folder / evidence.AUDIT).read_bytes()
    events = [json.loads(line) for line in good.splitlines()]
    changed = spoiled({"all": events}, {"all": events[1:]}).filter(
        lambda value: isinstance(value, dict) and isinstance(value.get("all"), list)
    )
    inputs = damaged(good) | changed.map(lambda value: b"\n".join(map(spelled, value["all"])))
    only_refuses(lambda data: audit.verify_export(data.splitlines(), pinned_key=key), good, inputs, count=300)


def test_evidence(preserved):
    folder, key = preserved
    good = {path: path.read_bytes() for path in sorted(folder.iterdir())}

    def verify(changed):
        for path, content in (good | changed).items():
            path.write_bytes(content)
        try:
            evidence.verify(folder, key)
        finally:
            for path in changed:
                path.write_bytes(good[path])
        assert good | changed == good

    only_refuses(verify, {}, st.one_of([st.fixed_dictionaries({path: damaged(good[path])}) for path in good]))
