"""Posts a message, signed as Standard Webhooks describes."""

import asyncio
import base64
import hmac
from collections.abc import Mapping

from tallygate.config.webhooks import signing_key
from tallygate.core import clock
from tallygate.core.errors import UpstreamFailed
from tallygate.egress import Egress, Reach

TIMEOUT_SECONDS = 10
MAX_ANSWER_BYTES = 2**20


def signature(secret: str, message_id: str, timestamp: str, body: bytes) -> str:
    digest = hmac.digest(signing_key(secret), f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return "v1," + base64.b64encode(digest).decode()


def signed(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    """The headers for one attempt."""
    timestamp = str(clock.now() // clock.SECOND)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": signature(secret, message_id, timestamp, body),
    }


async def post(egress: Egress, url: str, reach: Reach, body: bytes, headers: Mapping[str, str]) -> bytes:
    """Returns the receiver's answer."""
    headers = {"content-type": "application/json", **headers}
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            with await egress.request(
                "POST", url, reach=reach, headers=headers, body=body, timeout=None
            ) as reply:
                if not 200 <= reply.status < 300:
                    raise UpstreamFailed(f"the webhook answered {reply.status}")
                return await reply.read(MAX_ANSWER_BYTES)
    except TimeoutError:
        raise UpstreamFailed(f"the webhook did not answer within {TIMEOUT_SECONDS} s") from None
