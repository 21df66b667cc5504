"""Messages for a chat's incoming webhook. Outside text goes only where the chat reads no markup."""

import base64
import hmac
import re
from collections.abc import Sequence

from tallygate.approvals.package import shortened
from tallygate.core import clock, jsonio
from tallygate.core.errors import UpstreamFailed
from tallygate.core.jsonio import Json

#: Slack takes 3,000 characters in a section.
MAX_TEXT = 2800
_MAX_LINE = 500
_LINK = "Review it"
#: Both chats write a mention or a link in angle brackets, and a bridge or a preview may still read one.
_BRACKETS = str.maketrans("<>", "‹›")
_MENTION = re.compile(r"(?<!\w)@")


def slack(heading: str, lines: Sequence[str], url: str) -> Json:
    return {
        "text": heading,
        "unfurl_links": False,
        "blocks": [
            {"type": "header", "text": {"type": "plain_text", "text": heading}},
            {"type": "section", "text": {"type": "plain_text", "text": _inert(lines), "emoji": False}},
            {"type": "section", "text": {"type": "mrkdwn", "text": f"<{url}|{_LINK}>"}},
        ],
    }


def feishu(heading: str, lines: Sequence[str], url: str, secret: str | None) -> Json:
    button = {"tag": "button", "text": {"tag": "plain_text", "content": _LINK}, "url": url}
    card = {
        "header": {"title": {"tag": "plain_text", "content": heading}},
        "elements": [
            {"tag": "div", "text": {"tag": "plain_text", "content": _inert(lines)}},
            {"tag": "action", "actions": [button]},
        ],
    }
    return {"msg_type": "interactive", "card": card, **(_feishu_signature(secret) if secret else {})}


def check_feishu_answer(answer: bytes) -> None:
    """It reports a failure with the status 200."""
    if jsonio.parse_object(answer, "Feishu's answer").get("code"):
        raise UpstreamFailed("Feishu turned the message down", hint="check the bot's secret and its limits")


def _feishu_signature(secret: str) -> Json:
    timestamp = str(clock.now() // clock.SECOND)
    signature = hmac.digest(f"{timestamp}\n{secret}".encode(), b"", "sha256")
    return {"timestamp": timestamp, "sign": base64.b64encode(signature).decode()}


def _inert(lines: Sequence[str]) -> str:
    text = shortened("\n".join(shortened(line, _MAX_LINE) for line in lines), MAX_TEXT)
    return _MENTION.sub("＠", text.translate(_BRACKETS))
