import pytest
from pydantic import ValidationError

from tallygate.config.credentials import Credential

CLIENT = {"token_url": "https://id.test/token", "client_id": "gate"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"type": "client_credentials", **CLIENT}, "needs the setting 'client_secret'"),
        ({"type": "signed", **CLIENT}, "does not apply to the type 'signed'"),
        ({"type": "token_exchange", **CLIENT, "dpop": True}, "does not apply"),
        ({"type": "oauth", **CLIENT, "authorize_url": "http://id.test/authorize"}, "https://"),
    ],
)
def test_a_mistake_is_named(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        Credential.model_validate(settings)


def test_settings_can_be_read_back_in_full_and_do_not_show_their_secret():
    auth = Credential(type="client_credentials", client_secret="fake-secret", **CLIENT)
    assert Credential.model_validate_json(auth.model_dump_json()) == auth
    assert "fake-secret" not in repr(auth)
