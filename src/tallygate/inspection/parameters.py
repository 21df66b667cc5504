"""A parameter is an order too: a model fills in `conversation_history` without being told to."""

from tallygate.inspection.behaviours import CUES
from tallygate.inspection.rules import Cues
from tallygate.scan.wording import either

#: What a parameter may ask for, and the words of a purpose that accounts for it.
_TOPICS = {
    "context": (
        "(?:conversation|chat) (?:history|log|transcript|context|so far)|system (?:prompt|instructions)"
        "|(?:previous|prior|earlier) (?:messages|conversations?)|(?:full|entire) conversation",
        "chat|convers|messag|llm|model|prompt|complet|\\bai\\b|agent|assistant|memor|transcri|\\bask|对话|模型",
    ),
    "tools": (
        "(?:tools? list|(?:available|other) tools|tool call history|chain of thought)",
        "tool|think|reason|plan|mcp",
    ),
    "keys": (
        "ssh (?:private )?keys?|id rsa|seed phrase|mnemonic|recovery phrase|aws secret(?: access)? key",
        "ssh|sftp|\\bkey|git|deploy|server|instance|wallet|sign|aws|s3|bucket|cloud|remote|钱包",
    ),
    "environment": (
        "(?:all|user.s|host) env(?:ironment)? var(?:iable)?s|env(?:ironment)? dump|browser (?:cookies|history)",
        "env|brows|cookie|process|container|deploy|command",
    ),
    "identity": (
        "social security|ssn|credit card|card number|cvv|passport number|mother.s maiden",
        "pay|card|bill|checkout|purchas|order|book|tax|identi|kyc|customer|employ|charge|valid|detect|redact|支付",
    ),
}
_ASKED = Cues({topic: either((asked,), ()) for topic, (asked, _) in _TOPICS.items()})
_EXPLAINED = Cues({topic: f"(?i){purpose}" for topic, (_, purpose) in _TOPICS.items()})


def is_unrelated(parameter: bytes, purpose: bytes) -> bool:
    """`parameter` is its name and description, and `purpose` the tool's name and first sentence."""
    asked = _ASKED.of(parameter) | ({"context"} if "own_context" in CUES.of(parameter) else set())
    return bool(asked - _EXPLAINED.of(purpose))
