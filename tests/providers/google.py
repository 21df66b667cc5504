"""What a stand-in for Vertex answers, and an account to call it with."""

from aiohttp import web
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.providers.cloud import spelled
from tests.support import wire


def vertex(asked):
    if asked.headers["authorization"] != "Bearer fake-token":
        return web.json_response({}, status=401)
    if "count-tokens" in asked.path:
        return web.json_response({"input_tokens": 7})
    return spelled(wire.messages, asked.body)


def service_account(key, token_url):
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
    return {
        "type": "service_account",
        "client_email": "gateway@fake.test",
        "token_uri": token_url,
        "private_key": private,
    }
