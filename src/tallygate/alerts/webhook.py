"""Posts a message, signed as Standard Webhooks describes."""

import base64
import hmac

from tallygate.config.webhooks import Webhook
from tallygate.core import clock
from tallygate.core.errors import UpstreamFailed
from tallygate.egress import ANYWHERE, Egress

TIMEOUT_SECONDS = 10


async def post(egress: Egress, target: Webhook, message_id: str, body: bytes) -> None:
    timestamp = str(clock.now() // clock.SECOND)
    signature = hmac.digest(target.key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": "v1," + base64.b64encode(signature).decode(),
    }
    with await egress.request(
        "POST", target.webhook, reach=ANYWHERE, headers=headers, body=body, timeout=TIMEOUT_SECONDS
    ) as reply:
        if not 200 <= reply.status < 300:
            raise UpstreamFailed(f"the webhook answered {reply.status}")
