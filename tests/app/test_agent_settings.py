import pytest
from pydantic import ValidationError

from tallygate.app.apply import apply
from tallygate.app.installation import Installation
from tallygate.config import Config
from tallygate.identity import tenants
from tallygate.store import Home


def config(model):
    agent = {"model": model, "instructions": "Help.", "public_input": True}
    routes = {"providers": {"p": {"api": "openai"}}, "models": {"fast": {"provider": "p"}}}
    return Config.model_validate(routes | {"tenants": {"acme": {"agents": {"support": agent}}}})


def test_an_agents_public_input_holds_for_every_part_of_the_gateway(tmp_path):
    installation = Installation(Home(tmp_path), f"sqlite:///{tmp_path}/test.db")
    apply(installation, config("fast"), None)
    with installation.database.connect() as connection:
        assert tenants.get(connection, "acme").settings.flow.audience("support@1").public_input
    installation.database.close()


def test_an_agent_must_name_a_model_that_exists():
    with pytest.raises(ValidationError, match="no model 'fats'"):
        config("fats")
