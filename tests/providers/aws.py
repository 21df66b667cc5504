"""What a stand-in for Bedrock answers."""

import json
import struct
from base64 import b64encode
from zlib import crc32

from aiohttp import web

from tests.providers.cloud import TURN
from tests.support import wire

KEYS = {"access_key_id": "AKIAFAKE", "secret_access_key": "fake-secret", "session_token": "fake-session"}
STREAM = "application/vnd.amazon.eventstream"


def frame(payload, **headers):
    head = b""
    for name, value in headers.items():
        name = b":" + name.replace("_", "-").encode()
        head += bytes([len(name)]) + name + struct.pack("!BH", 7, len(value)) + value.encode()
    payload = json.dumps(payload).encode()
    prelude = struct.pack("!II", len(head) + len(payload) + 16, len(head))
    message = prelude + struct.pack("!I", crc32(prelude)) + head + payload
    return message + struct.pack("!I", crc32(message))


def frames():
    events = (event.partition(b"data: ")[2].strip() for event in wire.messages(TURN, {"model": "claude"})[1])
    return [
        frame({"bytes": b64encode(event).decode(), "p": "abc"}, message_type="event", event_type="chunk")
        for event in events
    ]


def is_signed(asked):
    """Signs what arrived once more, as AWS does."""
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    parts = dict(part.split("=") for part in asked.headers["authorization"].replace(",", "").split()[1:])
    headers = {name: asked.headers[name] for name in parts["SignedHeaders"].split(";")}
    request = AWSRequest("POST", f"http://{asked.headers['host']}{asked.path}", headers, asked.raw)
    request.context["timestamp"] = asked.headers["x-amz-date"]
    signer = SigV4Auth(Credentials(*KEYS.values()), "bedrock", "us-east-1")
    signature = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
    return (parts["Credential"], parts["Signature"]) == (signer.scope(request), signature)


def bedrock(asked):
    if asked.headers["authorization"] != "Bearer fake-bedrock-key" and not is_signed(asked):
        return web.json_response({"message": f"The canonical string was {asked.headers}"}, status=403)
    if asked.path.endswith("/count-tokens"):
        return web.json_response({"inputTokens": 7})
    if asked.path.endswith("/invoke"):
        return web.json_response(wire.messages(TURN, {"model": "claude"})[0])
    data = b"".join(frames())
    return [data[start : start + 97] for start in range(0, len(data), 97)], STREAM
