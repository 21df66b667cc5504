import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from urllib.parse import parse_qs

import pytest
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.providers.cloud import HI, cloud, plain_http, served, spelled
from tests.support import wire
from tests.support.offline import offline

pytestmark = pytest.mark.long

VERSION = "2025-04-01-preview"
SCOPE = "https://cognitiveservices.azure.com/.default"
_FILTERS = {"id": "", "object": "", "created": 0, "model": "", "choices": [], "prompt_filter_results": []}


def azure(asked):
    path = asked.path.partition("?")[0]
    if path.endswith("/embeddings"):
        data = [{"object": "embedding", "index": 0, "embedding": [0.5]}]
        return web.json_response({"data": data, "model": "prod", "usage": {"prompt_tokens": 1000}})
    if path.endswith("/responses"):
        return spelled(wire.responses, asked.body)
    answer = spelled(wire.chat, asked.body | {"model": "gpt-5-mini-2025-08-07"})
    return ([wire.event(_FILTERS), *answer[0]], answer[1]) if asked.body.get("stream") else answer


def entra(asked):
    base = f"https://{asked.headers['host']}/acme"
    if not asked.raw:
        ends = {"authorization_endpoint": f"{base}/authorize", "token_endpoint": f"{base}/oauth2/v2.0/token"}
        return web.json_response(ends | {"issuer": f"{base}/v2.0"})
    form = parse_qs(asked.raw.decode())
    if (form["client_id"], form["client_secret"], form["scope"]) != (["app"], ["fake-secret"], [SCOPE]):
        return web.json_response({"error": "invalid_client"}, status=401)
    return web.json_response({"access_token": "fake-token", "expires_in": 3600, "token_type": "Bearer"})


def self_signed(path):
    """Entra ID's library takes no plain HTTP."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=loopback")
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    certificate = draft.add_extension(address, False).sign(key, hashes.SHA256())
    secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    path.write_bytes(certificate.public_bytes(Encoding.PEM) + secret)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(path)
    return tls


def calls(model):
    chat = {"model": model, "messages": HI, "max_completion_tokens": 200}
    streamed = {"stream": True, "stream_options": {"include_usage": True}}
    responses = {"model": model, "input": "Hi", "max_output_tokens": 200}
    return (
        lambda client: client.chat.completions.create(**chat),
        lambda client: list(client.chat.completions.create(**chat, **streamed)),
        lambda client: client.responses.create(**responses).output_text,
        lambda client: [event.type for event in client.responses.create(**responses, stream=True)],
        lambda client: client.embeddings.create(model=model, input="Hi", encoding_format="float"),
    )


@offline
def test_azure_openai(tmp_path):
    import openai

    pem = tmp_path / "loopback.pem"
    with cloud(azure) as resource, cloud(entra, self_signed(pem)) as login:
        app = {
            "tenant_id": "acme",
            "client_id": "app",
            "client_secret": "fake-secret",
            "authority": login.url,
        }
        usual = {"api": "azure", "base_url": resource.url}
        providers = {
            "key": usual | {"api_key": "fake-key", "api_version": VERSION},
            "entra": usual | {"entra": app, "api_version": VERSION},
            "v1-entra": usual | {"entra": app, "base_url": f"{resource.url}/openai/v1/"},
            "v1-key": usual | {"api_key": "fake-key"},
            "wrong": usual | {"entra": app | {"client_secret": "another"}},
        }
        models = {name: {"provider": name, "model": "prod", "base_model": "gpt-5-mini"} for name in providers}
        sdk = {"azure_endpoint": resource.url, "api_version": VERSION, "http_client": plain_http()}
        v1 = openai.OpenAI(
            base_url=f"{resource.url}/openai/v1", api_key="fake-token", http_client=plain_http()
        )
        with served(tmp_path, providers, models, {"REQUESTS_CA_BUNDLE": str(pem)}) as team:
            for name, direct, header in (
                ("key", openai.AzureOpenAI(**sdk, api_key="fake-key"), "api-key"),
                ("entra", openai.AzureOpenAI(**sdk, azure_ad_token="fake-token"), "authorization"),
                ("v1-entra", v1, "authorization"),
            ):
                resource.alike(calls("prod"), direct, calls(name), team.openai(), header)
            assert [row["cost"] for row in team.rows()] == (["0.00045"] * 4 + ["0.00025"]) * 3
            assert sum(bool(asked.raw) for asked in login.asked) == 2
            assert team.gateway.events("_system", "model_route.drift") == []

            team.post("chat", "v1-key").raise_for_status()
            path, body, headers = resource.asked[-1].essence("api-key", "authorization")
            assert (path, headers) == ("/openai/v1/chat/completions", ["fake-key", None])
            assert "max_completion_tokens" in body
            assert team.post("chat", "wrong").json()["error"]["code"] == "provider_misconfigured"
