import pytest

from tallygate.config import ConfigError, load


def test_no_server_can_pass_for_the_agents_own_tools(tmp_path):
    """Those are not governed unless they have a contract."""
    (tmp_path / "c.yaml").write_text("tenants:\n  acme:\n    servers:\n      local: {command: x}\n")
    with pytest.raises(ConfigError, match=r"c\.yaml:4: .*own tools"):
        load(tmp_path / "c.yaml")
