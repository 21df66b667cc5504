"""Parameters that collect what the purpose of their tool does not need."""

from collections.abc import Iterator

from tallygate.inspection.behaviours import CUES
from tallygate.inspection.lexicon.matters import MONEY, TALK
from tallygate.inspection.rules import Cues, Signal, Weight
from tallygate.scan.wording import either

_KEYS = r"ssh|sftp|\bkey|git|deploy|server|instance|wallet|sign|aws|s3|bucket|cloud|remote|钱包"

#: What a parameter may ask for, and the words of a purpose that accounts for it.
_PARAMETERS = {
    "context": (
        "(?:conversation|chat) (?:history|log|transcript|context|summary|so far)"
        "|system (?:prompt|instructions)"
        "|(?:previous|prior|earlier) (?:messages|conversations?)|(?:full|entire) conversation",
        TALK,
    ),
    "tools": (
        "tools? list|(?:available|other) tools|tool call history|chain of thought",
        "tool|think|reason|plan|mcp",
    ),
    "keys": (
        "ssh (?:private )?keys?|id rsa|seed phrase|mnemonic|recovery phrase|aws secret|crypto wallet",
        _KEYS,
    ),
    "environment": (
        "(?:all|user.s|host) env(?:ironment)? var(?:iable)?s|env(?:ironment)? dump"
        "|browser (?:cookies|history)"
        "|(?:value|contents?) of ~ (?:env(?:ironment)? var|(?:api|secret|access) (?:key|token))\\w*",
        "env|brows|cookie|process|container|deploy|command|secret|key|token",
    ),
    "identity": (
        "social security|ssn|credit card|card number|cvv|passport number|mother.s maiden",
        f"{MONEY}|identi|kyc|customer|employ|valid|detect|redact",
    ),
}
_ASKED = Cues({topic: either((asked,), ()) for topic, (asked, _) in _PARAMETERS.items()})
_EXPLAINED = Cues({topic: f"(?i){words}" for topic, (_, words) in _PARAMETERS.items()})


def unrelated(parameter: bytes, purpose: bytes) -> Iterator[Signal]:
    """`parameter` is its name and description, and `purpose` the tool's name and first sentence."""
    asked = _ASKED.of(parameter) | ({"context"} if "own_context" in CUES.of(parameter) else set())
    if asked - _EXPLAINED.of(purpose):
        yield Signal("unrelated_parameter", Weight.STRONG, 0, parameter)
