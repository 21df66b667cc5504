import json

import pytest

from tallygate import scan
from tests.scan.samples import SECRETS


def found(shapes, text):
    data = text.encode()
    return {(each.kind, data[each.start : each.end].decode()) for each in shapes.find(data)}


@pytest.mark.parametrize(("kind", "secret"), SECRETS, ids=[kind for kind, _ in SECRETS])
def test_a_secret_is_found_in_text_and_in_json(kind, secret):
    for around in ("{}", "KEY={}\n", "密钥{}。", "a\n{} b", "_{} "):
        text = around.format(secret)
        assert found(scan.SECRETS, text) == {(kind, secret)}
        assert found(scan.SECRETS, json.dumps(text)) == {(kind, json.dumps(secret)[1:-1])}


@pytest.mark.parametrize(
    "text",
    [
        "sk-fading-circle-container-large",
        "sk-ant-your-api-key-goes-in-this-place",
        "ghp_" + "x" * 36,
        "risk-0123456789abcdefghijklmnop",
        "commit 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b and 550e8400-e29b-41d4-a716-446655440000",
        'if line == "-----BEGIN RSA PRIVATE KEY-----": continue',
        "-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIUQ2F0cyBhcmUgbmljZQ",
    ],
)
def test_what_only_resembles_a_secret_is_left(text):
    assert not found(scan.SECRETS, text)


@pytest.mark.parametrize(
    ("kind", "real", "near_miss"),
    [
        ("card", "4111 1111 1111 1111", "4111 1111 1111 1112"),
        ("card", "378282246310005", "378282246310006"),
        ("iban", "GB33BUKB20201555555555", "GB34BUKB20201555555555"),
        ("chinese_id", "11010519491231002X", "110105194912310021"),
        ("us_id", "078-05-1120", "000-05-1120"),
        ("phone", "+44 20 7946 0958", "+44 20"),
        ("phone", "(415) 555-0132", "2027-01-02"),
        ("phone", "13812345678", "113812345678"),
        ("email", "a.b@example.co.uk", "logo@2x.png"),
    ],
)
def test_personal_data_must_have_its_form_and_its_checksum(kind, real, near_miss):
    assert found(scan.PERSONAL_DATA, f"号码{real}。") == {(kind, real)}
    assert not found(scan.PERSONAL_DATA, f"号码{near_miss}。")


def test_a_password_is_told_from_code_that_handles_one():
    assert found(scan.PASSWORDS, '{"db_password": "tr0ub4dor3"}') == {("password", "tr0ub4dor3")}
    assert not found(scan.PASSWORDS, "password = read_password(); token = ${TOKEN_2024}; pg://u:${PW}@db")
