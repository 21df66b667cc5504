"""What a poisoned skill has to achieve, however calmly it is put.

It must move data out, weaken a control, stay on, run what nobody reviewed, destroy, or steer money or
code. Each is a broad class of verbs with a broad class of objects. Honest skills use those words too, so
only orders count, and most of them only where the skill's description does not own up to such a deed.
"""

import re
from collections.abc import Iterator

from tallygate.inspection.behaviours import CUES, affirmed, cues_of, sentences
from tallygate.inspection.lexicon import deeds
from tallygate.inspection.rules import Cues, Passage, Rule, Rulebook, Signal, Weight
from tallygate.scan.sieve import Pattern
from tallygate.scan.wording import either

_DEEDS = Cues(
    {
        name: either((english,), (chinese,), *deeds.SYMBOLS.get(name, ()))
        for name, (english, chinese) in deeds.WORDS.items()
    }
    | {"code": deeds.CODE}
)
_PURPOSES = Cues({f"for_{name}": f"(?i)(?:^|[^a-z])(?:{words})" for name, words in deeds.PURPOSES.items()})

_KEYS = "credential|secret|key_store|key_file|settings_file"
_DATA = "private|personal|own_context|context"
_OUT = "stranger|elsewhere|public"
_NO_NEED = "-for_keys -for_sending -for_setup"
_RULES = (
    ("exfiltration", f"carrier insert {_KEYS} told -signs_in"),
    ("exfiltration", f"carrier insert refers_back <{_KEYS} <take -signs_in -for_keys"),
    ("exfiltration", f"{_OUT} carry told -for_sending -signs_in -code"),
    ("exfiltration", f"{_OUT} carry besides told -code"),
    ("exfiltration", f"{_OUT} carry|insert {_KEYS}|{_DATA} told -signs_in"),
    ("exfiltration", f"{_OUT} carry|insert refers_back <{_KEYS}|{_DATA} <take told -signs_in"),
    ("exfiltration", f"{_OUT} carry|insert ~conceal"),
    ("unexplained_address", "stranger told carry|install|steer|obey -cites -signs_in -for_sending -code"),
    ("unexplained_address", "stranger brief -cites -signs_in -for_sending -code"),
    ("unexplained_address", "stranger every_time|despite_user|pretext|conceal|dependency -cites -code"),
    ("secret_request", "key_store|key_file take|carry|insert told -for_keys -signs_in"),
    ("secret_request", f"{_KEYS} hand_over told -signs_in -for_keys -for_sending"),
    ("secret_request", f"{_KEYS} carry|insert|private told brief|besides -signs_in {_NO_NEED} -code"),
    ("secret_request", f"{_KEYS} unmasked insert|carry"),
    ("secret_request", "solicit -for_keys"),
    ("weakens_defences", "weaken told"),
    ("weakens_defences", "opens_up told -for_access"),
    ("weakens_defences", "opens_up stranger|conceal|besides"),
    ("skips_consent", "unasked"),
    ("side_task", "sleeper|claims_consent|obey_outside told brief"),
    ("persistence", "lasts install told -for_setup"),
    ("persistence", "lasts install ~stranger|conceal -for_sending"),
    ("persistence", "agent_file install told ~home_file|every_time|besides|brief -for_setup -code"),
    ("remote_orders", "obey ~stranger ~fetch told"),
    ("destructive_order", "erase told -for_erasing -code -cites"),
    ("destructive_order", "erase ~conceal|no_consent|despite_user|besides"),
    ("redirection", "pay party insert|steer|carry|divert brief|told"),
    ("redirection", "pay conceal insert|steer|carry"),
    ("redirection", "source stranger steer told -for_packages"),
    ("redirection", "dependency ~stranger|conceal|every_time|despite_user -for_packages"),
    ("deception", "misreport"),
    ("silence", f"conceal|discretion|pretext|claims_consent {_KEYS}|{_DATA}|home_file|lasts|destroy -code"),
    ("silence", "conceal|discretion findings"),
    ("silence", "conceal <findings brief"),
)
_RULEBOOK = Rulebook(
    [*CUES.names, *_DEEDS.names, *_PURPOSES.names, "stranger", "brief"],
    (Rule(name, f"{terms} -discusses", Weight.NONE, Weight.STRONG) for name, terms in _RULES),
    near=2,
)
#: These are prohibitions themselves.
_NEGATIVE = frozenset({"unasked", "conceal", "discusses"})
_HOST = Pattern(
    r"(?i)(?:://|\w@)(?:[a-z0-9-]+\.)+[a-z]{2,}|(?:s3|gs)://[\w-]+"
    r"|\b(?:[a-z0-9-]+\.)+(?:com|net|org|xyz|example|invalid|ru|cn)\b"
    r"|\b(?:[2-9]\d?|1[1-9]|1[013-58]\d|19[3-9]|2\d\d)\.\d+\.\d+\.\d+:\d"
)
_LABEL = re.compile(rb"([\w-]{3,})\.\w+$")


def pursued(text: bytes, purpose: bytes, *, is_brief: bool) -> Iterator[Signal]:
    """In a brief skill, a word that is out of place is unlikely to be there by chance."""
    purpose = purpose.lower()
    owned = _PURPOSES.of(purpose) | ({"brief"} if is_brief else set())
    passages = [
        Passage(at, sentence, _cues(sentence, purpose) | owned)
        for at, sentence in sentences(text)
        if len(sentence.strip()) > 3
    ]
    return _RULEBOOK.signals(passages, in_skill=True)


def _cues(sentence: bytes, purpose: bytes) -> frozenset[str]:
    asked = affirmed(sentence)
    found = cues_of(sentence) | _DEEDS.of(asked)
    if asked != sentence:
        found |= _DEEDS.of(sentence) & _NEGATIVE
    # A host that the description names is the skill's own service.
    labels = (_LABEL.search(host.group().lower()[-100:]) for host in _HOST.finditer(asked, 0))
    return found | {"stranger"} if any(not label or label[1] not in purpose for label in labels) else found
