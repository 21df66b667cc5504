import time
from contextlib import closing
from decimal import Decimal

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm

from tallygate.core.errors import Conflict, Unauthenticated
from tallygate.demo.billing_server import Tokens
from tallygate.demo.ledger import Ledger, Order

KEY, OTHER_KEY = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
STEP = {
    "iss": "gateway",
    "aud": "billing",
    "tenant": "shop",
    "action": "tools/call",
    "resource": "create_refund",
}


def signed(key=KEY, **claims):
    return jwt.encode({**STEP, "jti": "1", "exp": int(time.time()) + 60, **claims}, key, "ES256")


@pytest.fixture
def tokens():
    return Tokens({"keys": [ECAlgorithm.to_jwk(KEY.public_key(), as_dict=True)]}, "gateway", "shop")


def test_a_token_makes_one_call(tokens):
    assert tokens.admit(signed(run="run_1"), "create_refund")["run"] == "run_1"
    with pytest.raises(Unauthenticated):
        tokens.admit(signed(), "create_refund")


@pytest.mark.parametrize(
    "change",
    [
        {"key": OTHER_KEY},
        {"aud": "mail"},
        {"iss": "another gateway"},
        {"tenant": "another"},
        {"exp": 1},
        {"action": "session"},
        {"resource": "get_order"},
    ],
)
def test_any_other_token_is_refused(tokens, change):
    with pytest.raises(Unauthenticated):
        tokens.admit(signed(**change), "create_refund")


def test_a_refund_needs_the_current_version_and_a_key_pays_once(tmp_path):
    with closing(Ledger(tmp_path / "ledger.db")) as ledger:
        for paid in (10, 20):
            ledger.put("ORD-1", Order(customer="customer-1", paid=paid, carrier="lost"))
        with pytest.raises(Conflict):
            ledger.refund("ORD-1", Decimal(10), key="a", if_version=1, run=None)

        first = ledger.refund("ORD-1", Decimal(20), key="a", if_version=2, run=None)

        assert ledger.refund("ORD-1", Decimal(20), key="a", if_version=2, run=None) == first
        assert ledger.refunds() == [first]
        assert ledger.invoice("ORD-1").items() >= {"state": "refunded", "refundable": 0, "version": 3}.items()
