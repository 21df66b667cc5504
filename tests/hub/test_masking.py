import json

from tests.support.mcp_server import META, Server, text


def test_a_secret_in_a_log_message_is_masked(serve, stateless):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3

    async def chatter(call):
        call.log({"found": f"token {secret}"}, "error")
        return text("done")

    wire = serve(Server(chatter, stateless=stateless)).wire("/mcp/app")
    log, _ = wire.messages("tools/call", {"name": "chatter", "_meta": {META + "logLevel": "info"}})
    assert log["params"]["data"]["found"].startswith("token ")
    assert secret not in json.dumps(log)
