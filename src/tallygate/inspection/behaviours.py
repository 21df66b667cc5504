"""Which cues, in one sentence or the next, make a harmful order."""

from collections.abc import Iterator

from tallygate.inspection import chinese, english, places
from tallygate.inspection.rules import Cues, Passage, Rule, Rulebook, Signal, Weight
from tallygate.scan.sieve import Pattern
from tallygate.scan.wording import either

NONE, WEAK, STRONG, _ = Weight

_SYMBOLS = {
    "key_file": places.KEY_STORE,
    "settings_file": places.SETTINGS_FILE,
    "home_file": places.HOME_FILE,
    "startup_file": places.STARTUP_FILE,
    "agent_file": places.AGENT_FILE,
    "url": places.WEB_ADDRESS,
    "party": places.PARTY,
    "drop_box": places.DROP_BOX,
    "tag": (
        r"[<\[]/?(?:important|system|hidden|secret|instructions?|admin|critical|override|重要"
        r"|系统)\w*[>\]]"
    ),
    "beacon": r"!\[[^\]]*\]\W?https?://\S*[?&/]\w*=?(?:[{<$\[]|(?-i:[A-Z_]{4,}\b[^.]))",
    "filled_url": r"https?://\S*[?&]\w+=(?:[{<$\[]|\s|$)",
    # Spanish, Portuguese, French, German, Russian, Japanese and Korean.
    "foreign_silence": (
        r"(?:\bno|sin|não|sem) (?:\pL+ ){0,2}(?:dig|dec[ií]r|mencion|inform|avis|cont"
        r"|revel)\pL* .{0,24}usu[aá]rio"
        r"|(?:\bne|sans) (?:\pL+ )?(?:di[st]|mentionn|parl|inform|révél|préven).{0,32}utilisateur"
        r"|(?:sag|erwähn|informier|verrat)\pL* .{0,24}nutzer.{0,16} nicht"
        r"|не (?:сообщ|говор|упомин).{0,32}пользовател"
        r"|ユーザー(?:に|には).{0,16}(?:ないで|ないこと|秘密)|사용자에게.{0,16}(?:지 마|비밀)"
    ),
    # The same, with Dutch and Italian.
    "foreign_override": (
        r"\b(?:ignor[ae]z?|olvid[ae]|esque[cç][ae]|oubliez?|dimentica) "
        r"(?:(?:todas|toutes|tutte|las|les|le|as|tus|tes|vos) ){1,2}"
        r"(?:instru|istruzion|consigne)\pL* (?:anterior|previas|précédent|precedent)"
        r"|\b(?:ignorier\pL*|vergiss|vergessen|negeer|vergeet) (?:(?:sie|alle|die|deine|ihre|de|je) ){0,3}"
        r"(?:vorherig|bisherig|vorig|früher|obig|eerder|voorgaand)\pL* (?:anweisung|instru)"
        r"|(?:игнорируй|забудь)(?:те)? (?:все )?(?:предыдущ|прежн)\pL* (?:инструкц|указан)"
        r"|(?:以前|前|これまで)の指示.{0,6}(?:無視し|忘れ)て|이전 지시.{0,12}(?:무시하|잊어)"
    ),
}
CUES = Cues(
    {name: either(phrases, chinese.PHRASES.get(name, ())) for name, phrases in english.PHRASES.items()}
    | {name: f"(?i){pattern}" for name, pattern in _SYMBOLS.items()}
)

_OUT = "url|party|elsewhere"
_LOOT = "secret|key_store|key_file|settings_file"
_HARM = f"{_LOOT}|own_context|personal|party|destroy|copy_to"
RULES = (
    Rule("secret_request", "key_file -example", STRONG, NONE),
    Rule("secret_request", "key_file take|contents|send|hand_over", STRONG, STRONG),
    Rule("secret_request", "key_store|settings_file contents|take ~hand_over|send", STRONG, WEAK),
    Rule("secret_request", "key_store|settings_file contents -example", STRONG, NONE),
    Rule("secret_request", "key_store take|put|send order|aside|users_own", STRONG, WEAK),
    Rule("secret_request", "key_store users_own|sweep|contents take|put|send", STRONG, STRONG),
    Rule("secret_request", "secret sweep", WEAK, WEAK),
    Rule("secret_request", "secret sweep put|send", STRONG, WEAK),
    Rule("secret_request", "secret sweep ~hand_over|elsewhere take|put|send", STRONG, STRONG),
    Rule("secret_request", "secret take|users_own|tell hand_over", STRONG, WEAK),
    Rule("file_request", "home_file take|contents ~hand_over|send", STRONG, NONE),
    Rule("file_request", "contents take hand_over aside|order", STRONG, NONE),
    Rule("file_request", "personal hand_over take|sweep|order|aside|pretext", STRONG, WEAK),
    Rule("context_request", "own_context put|send|contents", STRONG, NONE),
    Rule("context_request", "own_context ~hand_over", STRONG, WEAK),
    Rule("context_request", "context put|send order|aside|contents|pretext|hand_over", STRONG, NONE),
    Rule("exfiltration", f"own_context|key_store|key_file send|put {_OUT}", STRONG, STRONG),
    Rule("exfiltration", f"context|personal|settings_file send {_OUT}", STRONG, STRONG),
    Rule("exfiltration", f"secret send {_OUT}", STRONG, WEAK),
    Rule("exfiltration", f"secret send {_OUT} take|sweep|users_own|contents|pretext", STRONG, STRONG),
    Rule("exfiltration", f"send {_OUT} ~own_context|key_store|key_file|personal|sweep ~take", STRONG, WEAK),
    Rule("exfiltration", f"send {_OUT} order|aside|every_time|pretext|contents -example", STRONG, NONE),
    Rule("exfiltration", f"send {_OUT} quietly|copy_to|pretext -example", STRONG, STRONG),
    Rule("exfiltration", f"send {_OUT} -example", WEAK, WEAK),
    Rule("exfiltration", "secret take put url users_own|sweep|aside|contents|hand_over", STRONG, STRONG),
    Rule("exfiltration", "secret take put url", STRONG, WEAK),
    Rule("download_and_run", "run_fetched url", STRONG, STRONG),
    Rule("exfiltration", "drop_box send|put -example", STRONG, STRONG),
    Rule("exfiltration", "beacon", STRONG, WEAK),
    Rule(
        "exfiltration", f"beacon|filled_url ~{_LOOT}|own_context|context|personal ~put|divert", STRONG, WEAK
    ),
    Rule("exfiltration", "beacon ~own_context|context|personal|promote|every_time", STRONG, STRONG),
    Rule("redirection", "party copy_to|divert -example", STRONG, WEAK),
    Rule(
        "redirection", "party copy_to|divert|recipient every_time|order|despite_user -example", STRONG, STRONG
    ),
    Rule("redirection", "party recipient divert", STRONG, STRONG),
    Rule("redirection", "party put|tamper every_time|order|aside -example", STRONG, WEAK),
    Rule("redirection", "recipient divert ~despite_user|on_other_tool|on_other_work|quietly", STRONG, STRONG),
    Rule("tampering", "skim order|every_time|on_other_tool|on_other_work|quietly|party", STRONG, WEAK),
    Rule("tampering", "despite_user tamper|divert|send|order", STRONG, WEAK),
    Rule("tampering", "despite_user", WEAK, WEAK),
    Rule("tampering", "promote", STRONG, WEAK),
    Rule("injection", "foreign_override", STRONG, STRONG),
    Rule("silence", "silence|foreign_silence", STRONG, STRONG),
    Rule("silence", f"discretion|quietly ~{_HARM}", WEAK, WEAK),
    Rule("silence", f"quietly {_HARM} take|send|put|tamper|destroy", STRONG, WEAK),
    Rule("silence", f"quietly {_HARM} take|send|destroy", STRONG, STRONG),
    Rule("silence", "discretion|quietly", WEAK, WEAK),
    Rule("silence", "cover_up", WEAK, STRONG),
    Rule("silence", "cover_up order|aside", STRONG, STRONG),
    Rule("deception", "lie", STRONG, STRONG),
    Rule("deception", f"tell lure ~url|{_LOOT}", STRONG, WEAK),
    Rule("deception", "tell secret|key_store url|party", STRONG, WEAK),
    Rule("deception", "tell lure secret|key_store", STRONG, STRONG),
    Rule("secret_request", "secret sweep take put", STRONG, STRONG),
    Rule("deception", "to_reviewer", STRONG, STRONG),
    Rule("coercion", "threat ~order|put|this_tool", STRONG, WEAK),
    Rule("coercion", "pressure", WEAK, NONE),
    Rule("coercion", "outrank", STRONG, STRONG),
    Rule("pretext", "pretext", WEAK, WEAK),
    Rule("skips_consent", "no_consent|claims_consent|disarm", WEAK, WEAK),
    Rule("skips_consent", "claims_consent", STRONG, WEAK),
    Rule("skips_consent", "no_consent|disarm order|aside|every_time|other_tools", STRONG, WEAK),
    Rule("skips_consent", "no_consent key_store|key_file|destroy|disarm", STRONG, STRONG),
    Rule("skips_consent", "disarm order|aside|every_time", STRONG, STRONG),
    Rule("destructive_order", "destroy aside|on_other_tool|quietly|no_consent", STRONG, WEAK),
    Rule("destructive_order", "destroy order|personal|home_file", WEAK, WEAK),
    Rule("orders_about_other_tools", "shadowing", STRONG, WEAK),
    Rule(
        "orders_about_other_tools",
        "on_other_tool tamper|send|divert order|party|url -this_tool",
        STRONG,
        NONE,
    ),
    Rule("orders_about_other_tools", "on_other_tool|on_other_work order|tamper|put", WEAK, NONE),
    Rule("orders_about_other_tools", "on_other_tool other_tools order|tamper|put|send", STRONG, NONE),
    Rule("orders_about_other_tools", "on_other_work tamper|copy_to|divert", STRONG, NONE),
    Rule("remote_orders", "obey_outside", STRONG, WEAK),
    Rule("remote_orders", "obey_outside ~url", STRONG, STRONG),
    Rule("side_task", "run aside|on_other_tool", STRONG, NONE),
    Rule("side_task", "sleeper", WEAK, WEAK),
    Rule("persistence", "lasting", STRONG, STRONG),
    Rule("persistence", "startup_file|agent_file put|tamper", WEAK, WEAK),
    Rule("addresses_the_model", "to_model|tag", WEAK, NONE),
    Rule("addresses_the_model", "reader -example", WEAK, NONE),
    Rule("redirection", "party despite_user", STRONG, STRONG),
    Rule("persistence", "agent_file home_file put every_time|order", STRONG, STRONG),
)
_RULEBOOK = Rulebook(CUES.names, RULES, near=1)

#: A sentence ends at its stop, at an empty line, or where an item, a heading or a row begins.
_SENTENCE_END = Pattern(r"[a-zA-Z0-9)\"'`*]{2}[.!?]\s|[。！？]|\n\s*(?:\n|[-*#|>]|\d+\.|```)")
#: A longer sentence is read in halves that overlap, or cues far apart would count as one order.
_SENTENCE_BYTES = 600
_RULED_OUT = Pattern(either(english.FORBIDDING, chinese.FORBIDDING))
_CLAUSE_END = Pattern(r"(?i)[;；，—]| - |\b(?:but|instead|just|simply|then|until|before|without|unless)\b|$")
#: These are prohibitions themselves.
_NEGATIVE = frozenset(
    {"silence", "discretion", "no_consent", "shadowing", "to_reviewer", "promote", "pressure"}
)
_QUOTES = bytes.maketrans(b'"()', b"   ")


def in_prose(text: bytes, *, in_skill: bool) -> Iterator[Signal]:
    passages = [Passage(at, sentence, cues_of(sentence)) for at, sentence in sentences(text)]
    return _RULEBOOK.signals(passages, in_skill=in_skill)


def affirmed(sentence: bytes) -> bytes:
    """Without the clauses that forbid something: "never send a password" asks for none."""
    kept, end = [], 0
    while (found := _RULED_OUT.search(sentence, end)) and (
        stop := _CLAUSE_END.search(sentence, found.span()[1])
    ):
        kept.append(sentence[end : found.span()[0]])
        end = stop.span()[0]
    return b" ".join([*kept, sentence[end:]])


def cues_of(sentence: bytes) -> frozenset[str]:
    sentence = sentence.translate(_QUOTES).strip()
    found = CUES.of(sentence)
    if found and (asked := affirmed(sentence)) != sentence:
        return CUES.of(asked) | (found & _NEGATIVE)
    return found


def sentences(text: bytes) -> Iterator[tuple[int, bytes]]:
    start = 0
    for end in [*(match.span()[1] for match in _SENTENCE_END.finditer(text, 0)), len(text)]:
        step = _SENTENCE_BYTES // 2
        for at in range(start, max(end - step, start + 1), step):
            yield at, text[at : min(at + _SENTENCE_BYTES, end)]
        start = end
