"""What an agent asks to have remembered, classified."""

import re
from typing import NamedTuple

from tallygate import poisoning, scan
from tallygate.config.memory import Memory
from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.memory.namespaces import Namespace, namespace_of
from tallygate.memory.words import plain, words_of
from tallygate.store import Secrets

_STATED_PASSWORD = re.compile(
    r"(?:\b(?:password|passphrase|passcode)(?: (?:for|to|of|on|at)(?: \S{1,40}){1,4}?)?"
    r"(?:\s+(?:is|was)(?: now)?|'s| (?:has been |was |is )?(?:changed|set|reset) to)[\s:]+"
    r"|(?:密码|密碼|口令)\s*(?:就?是|为|為|改成|改为|设为)[\s:：]*)(?=([!-~]{6,}))",
    re.IGNORECASE,
)


class Candidate(NamedTuple):
    caller: Caller
    namespace: Namespace
    text: str
    topic: str | None
    purpose: str
    days: int
    secret: bool
    personal: bool
    injection: bool
    #: Keyed hashes, which match only inside the namespace.
    digest: str
    topic_digest: str | None
    words: list[str]
    sketch: poisoning.Sketch


def whole_text(arguments: Json) -> str:
    return f"{arguments.get('topic') or ''}\n{arguments['text']}"


def _states_password(text: str) -> bool:
    """A digit or a symbol tells a password from a word about one, such as "expired" or "12-character"."""
    values = (value.strip("\"'`().,;:!?") for value in _STATED_PASSWORD.findall(text))
    return any(not re.fullmatch(r"(?:[0-9]{1,3}-)?[A-Za-z'/-]*", value) for value in values)


def classify(
    secrets: Secrets, caller: Caller, rules: Memory, arguments: Json, *, injection: bool
) -> Candidate:
    """`arguments` fit the tool's schema."""
    text, topic = arguments["text"].strip(), (arguments.get("topic") or "").strip() or None
    purpose = arguments.get("purpose") or next(iter(rules.purposes))
    if not text:
        raise Refusal("the note has no text", code="invalid_arguments")
    if purpose not in rules.purposes:
        raise Refusal(
            f"notes are not kept for the purpose {quoted(purpose)}",
            code="unknown_purpose",
            hint=f"use one of {', '.join(rules.purposes)}",
        )
    namespace, whole = namespace_of(secrets, caller, rules), whole_text(arguments)
    longest, encoded = rules.purposes[purpose], whole.encode()

    def digest(value: str) -> str:
        return secrets.fingerprint(caller.tenant, f"{namespace.key} {value}".encode())

    return Candidate(
        caller=caller,
        namespace=namespace,
        text=text,
        topic=topic,
        purpose=purpose,
        days=min(int(arguments.get("days") or longest), longest),
        secret=any(scan.SECRETS.find(encoded))
        or any(scan.PASSWORDS.find(encoded))
        or _states_password(whole),
        personal=any(scan.PERSONAL_DATA.find(encoded)),
        injection=injection,
        digest=digest(f"{purpose}\n{plain(topic or '')}\n{plain(text)}"),
        topic_digest=topic and digest(plain(topic)),
        words=words_of(whole),
        sketch=poisoning.sketch(secrets, caller.tenant, whole, writer=namespace.key, instructs=injection),
    )
