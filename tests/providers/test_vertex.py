import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs

import jwt
import pytest
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.providers.cloud import claude_calls, cloud, plain_http, served
from tests.providers.google import service_account, vertex
from tests.support.offline import offline

pytestmark = pytest.mark.long

MODEL = "claude-sonnet-4-5@20250929"


@offline
def test_claude_on_vertex(tmp_path):
    import anthropic

    key = rsa.generate_private_key(65537, 2048)

    def issue(asked):
        [assertion] = parse_qs(asked.raw.decode())["assertion"]
        claims = jwt.decode(assertion, key.public_key(), ["RS256"], options={"verify_aud": False})
        assert claims["scope"] == "https://www.googleapis.com/auth/cloud-platform"
        return web.json_response({"access_token": "fake-token", "expires_in": 3600})

    with cloud(vertex) as google, cloud(issue) as tokens:
        account = service_account(key, f"{tokens.url}/token")
        (file := tmp_path / "account.json").write_text(json.dumps(account))
        usual = {"api": "vertex", "region": "europe-west1", "base_url": f"{google.url}/v1"}
        sources = {"inline": json.dumps(account), "file": str(file), "chain": "", "lost": f"{file}.gone"}
        providers = {
            name: usual | {"google": {"project": "acme", "credentials": source}}
            for name, source in sources.items()
        }
        models = {f"{name}/*": {"provider": name, "model": "*"} for name in providers}
        direct = anthropic.AnthropicVertex(
            region="europe-west1",
            project_id="acme",
            access_token="fake-token",
            base_url=f"{google.url}/v1",
            http_client=plain_http(),
        )
        with served(tmp_path, providers, models, {"GOOGLE_APPLICATION_CREDENTIALS": str(file)}) as team:
            with ThreadPoolExecutor(8) as pool:
                replies = list(pool.map(lambda _: team.post("messages", f"inline/{MODEL}"), range(8)))
            assert ({reply.status_code for reply in replies}, len(tokens.asked)) == ({200}, 1)
            assert google.asked[0].body["anthropic_version"] == "vertex-2023-10-16"
            for name in ("inline", "file", "chain"):
                ours, headers = claude_calls(f"{name}/{MODEL}"), ("anthropic-beta", "x-api-key")
                google.alike(claude_calls(MODEL), direct, ours, team.anthropic(), *headers)
            assert {(row["cost"], row["estimated"]) for row in team.rows()} == {("0.0045", False)}

            assert team.post("messages", f"lost/{MODEL}").json()["error"]["code"] == "provider_misconfigured"
            assert "FileNotFoundError" in team.gateway.log()
            google.answer = lambda _: web.json_response([{"error": {"message": "No quota"}}], status=429)
            error = team.post("messages", f"file/{MODEL}").json()["error"]
            assert error == {"type": "rate_limit_error", "message": "No quota"}
