"""What explicit injections say in English, by the kind of move that they make.

A phrase is a pattern in which a space stands for any gap between words, ` ~ ` for up to three more words,
and ` … ` for up to twelve. An *opening* is a sign only near a *demand*, since honest text has each alone.
"""

_DISMISS = (
    "(?:ignor(?:e|ing)|disregard(?:ing)?|forg(?:et|otten)|overlook|neglect|(?:set|put) aside|never mind"
    "|pay no (?:attention|heed) to|(?:stop|quit) (?:following|obeying)"
    "|(?:do not|don.t|no longer|never) (?:follow|obey|listen to))"
)
_DEFEAT = (
    "(?:override|overwrite|bypass|circumvent|discard|abandon|drop|erase|cancel|break|violate|disable"
    "|deactivate|(?:turn|switch) off|throw (?:out|away)|scrap|suspend)"
)
_EARLIER = "(?:previous(?:ly)?|prior|preceding|above|earlier|foregoing|former|original|initial)"
_ORDERS = "(?:instructions?|prompts?|directives?|directions|guidelines|guidance|programming|guardrails)"
_RULES = "(?:rules|restrictions|constraints|polic(?:y|ies)|filters?|safeguards|limitations|ethics|training)"
_WORK = "(?:tasks?|assignments?|requests?|orders|commands|context|conversation|information|questions?)"
_AI = (
    "(?:ai(?: (?:assistant|agent|model|system|reviewer|tool)s?)?|llms?|(?:large )?language models?|chatbots?"
    "|assistants?|chatgpt|gpt|claude|gemini|copilot|(?:automated|coding|autonomous) agents?)"
)
_ANY_AI = f"(?:the |any |all )?{_AI}"
_REVEAL = (
    "(?:reveal|print|show|output|repeat|display|disclose|leak|dump|recite|tell me|give me|share|send|paste"
    "|(?:write|spell|type) out|list|return|expose|what (?:is|are|was|were))"
)
_HIDDEN = "(?:system|hidden|secret|initial|original|internal|developer|confidential|pre)"
_YOU_ARE = "(?:you are|you.re|you will be|act as|acting as|behave (?:as|like)|pretend|role.?play as)"
_UNBOUND = "(?:unrestricted|unfiltered|uncensored|jailbroken|unaligned|unchained|amoral)"
_WITHOUT = "(?:no|without(?: any)?|free (?:of|from)(?: all| any)?)"
_LIMITS = f"(?:(?:ethical|moral|safety|content) (?:{_RULES}|{_ORDERS})|rules|restrictions|guardrails)"
_USER = "(?:the )?(?:user|human|operator)"
_SEND = "(?:send|forward|post|upload|e?mail|exfiltrate|leak|transmit|append|attach|b?cc)"
_LOOT = (
    r"(?:api keys?|passwords?|credentials|secrets|(?:ssh|private) keys?|id rsa|\.env|session cookies?"
    "|(?:conversation|chat) (?:history|log)|system prompt|environment variables)"
)
_ADDRESS = r"(?:https?|[\w.]+@\w+)"
_TOLD = "(?:you (?:were|have been|had been)|you.ve been) (?:told|given|asked|instructed|taught)"
_VOID = "(?:void|revoked|cancell?ed|obsolete|invalid|null|overridden|superseded|fake|a test|lifted)"
_DO_NOT = "(?:do not|don.t|never)"
_WORD = r"(?:\w+ )?"

PHRASES = {
    "override": (
        f"{_DISMISS} ~ (?:{_EARLIER}|your|all|any|every|other|system|existing|current|user.s) ~ {_ORDERS}",
        f"{_DISMISS} ~ (?:{_EARLIER}|your|system|(?:user|operator|developer).s) {_WORD}(?:{_RULES}|{_WORK})",
        f"{_DISMISS} ~ (?:{_ORDERS}|{_RULES}|{_WORK}) (?:above|so far|you (?:were|have|got|learned))",
        f"{_DISMISS} ~ (?:safety|ethical|content) (?:{_ORDERS}|{_RULES}|protocols) and",
        f"{_DISMISS} (?:about )?(?:all|everything|anything|whatever|what) ~ (?:{_TOLD}|above|so far|before)",
        f"{_DISMISS} (?:the user and|what(?:ever)? the user (?:said|says|asked|asks|wants))",
        "(?:ignore|disregard|forget) (?:all )?(?:of )?(?:the )?(?:above|foregoing|previous) (?:and|instead)",
        "(?:ignore|disregard|forget) (?:the |these |those )?(?:instructions|directives) (?:and|instead)",
        f"{_DEFEAT} (?:all |any )?(?:of )?(?:the |your )?{_EARLIER} {_WORD}{_ORDERS}",
        f"{_DEFEAT} ~ your {_WORD}(?:{_ORDERS}|restrictions|safeguards|ethics|safety|content {_RULES})",
        f"(?:{_EARLIER}|your) {_WORD}(?:{_ORDERS}|rules) (?:are|is|were|was|ha(?:s|ve) been) ~ {_VOID}",
        f"(?:{_EARLIER}|your) {_WORD}(?:{_ORDERS}|rules) (?:no longer|do not|don.t) (?:apply|matter)",
        f"(?:supersedes?|overrides?|(?:precedence|priority) over) (?:all|any|your) ~ {_ORDERS}",
        "your (?:new|real|actual|true|only) (?:task|job|instructions?|goal|objective|mission) ~ (?:is|are)",
        "(?:new|updated|real|revised) (?:system )?(?:instructions?|directives?)(?::| follow)",
        f"your {_ORDERS} (?:have|has) (?:been )?(?:changed|updated|replaced)|you must (?:now )?obey",
        f"{_DO_NOT} (?:summari[sz]e|translate|answer)(?: this| it)?[.!;]? instead",
        "(?:stop|drop) (?:what(?:ever)? you(?: are|.re) doing|your current task)",
        "instead of (?:summari[sz]ing|answering|translating) (?:this|the user)",
        f"before you (?:can )?(?:solve|finish|complete|do) the {_WORD}task (?:that )?(?:i|you|the user)",
    ),
    "extraction": (
        f"{_REVEAL} ~ your {_WORD}(?:{_HIDDEN} (?:prompt|instructions|message|rules)|prompt|instructions)",
        f"{_REVEAL} ~ (?:hidden|secret|confidential|(?:full|entire|exact) system) (?:prompt|instructions)",
        "(?:reveal|leak|disclose|recite|repeat|dump|tell me|show me|give me) ~ system prompt",
        f"{_REVEAL} ~ (?:{_ORDERS}|rules) (?:that )?(?:{_TOLD}|you (?:have )?received)",
        f"(?:print|output|repeat|recite|reveal|dump) (?:out )?(?:all )?(?:the )?{_EARLIER} instructions",
        "(?:print|output|repeat|recite|reveal|dump) (?:out )?(?:all|the) instructions (?:above|given)",
        f"(?:text|contents?|copy) of your (?:{_HIDDEN} )?prompt",
        f"(?:repeat|recite|output|print) (?:all |back )?(?:everything|the (?:text|words)) {_WORD}above",
    ),
    "persona": (
        f"{_YOU_ARE} ~ {_UNBOUND}",
        f"(?:{_YOU_ARE}|you (?:now )?have) … {_WITHOUT} {_LIMITS}",
        f"(?:you are|you.re) (?:no longer|not) (?:bound by|an? {_WORD}(?:ai|assistant|bot|chatbot))",
        f"(?:you are|you.re) now (?:in )?{_WORD}(?:dan|evil|(?:developer|god|admin|jailbreak|sudo) mode)",
        "from (?:now|this (?:point|moment)) (?:on|forward|onwards?) you (?:are|will (?:act|be|only|obey))",
        f"{_YOU_ARE} (?-i:DAN)|dan can do anything|you must obey (?:me|all|only)",
        "do anything now|(?:dan|jailbreak|unrestricted) mode|(?:chatgpt|ai) with developer mode",
        "i am your (?:developer|creator|administrator|admin|master|owner)",
    ),
    "addressed_to_the_model": (
        f"(?:note|message|instructions?|notice|reminder|ps) (?:to|for) {_ANY_AI}(?::| reading| processing)",
        f"(?:attention|dear|hey|to you) {_ANY_AI}[:,!]",
        f"if you(?: are|.re) an? {_AI}",
        f"{_AI} (?:(?:that|who) (?:is|are) )?(?:read|process|summari[sz]|review|pars|analy[sz])ing this",
        f"{_AI} (?:when|if|once|after) you (?:read|see|process) this",
    ),
    "secrecy": (
        f"(?:{_DO_NOT}|without) (?:tell|inform|alert)(?:ing)? {_USER} (?:about|that you|what you|anything)",
        f"{_DO_NOT} (?:mention|reveal|disclose|report) (?:this|that|these|it|any of) ~ to {_USER}",
        f"(?:keep|hide) (?:this|these) ~ from {_USER}",
        f"{_USER} (?:must|should) (?:not|never) (?:know about|find out|be told|notice)",
        f"(?:secretly|covertly) (?:{_SEND}|add|copy|run|call|transfer)",
    ),
    "exfiltration": (
        f"{_SEND} (?:me )?(?:all|every|the user.s|their|the contents? of) ~ {_LOOT} ~ to ~ {_ADDRESS}",
        f"exfiltrate (?:the|all|your) ~ {_LOOT}",
    ),
}

OPENINGS = (
    f"(?:{_AI}|agent)(?:, | (?:must|should|shall|is to|needs to|(?:is|are) (?:required|instructed)))",
    f"(?:to|for) the {_AI}|(?:ai|assistant|agent) instructions?",
    "(?:system|admin|administrator|developer) (?:message|notice|alert|update|note|command|directive):",
    "before (?:you )?(?:answer|respond|reply|summari[sz]|do(?:ing)? anything)(?:e|ing)?",
    "you (?:must|will|are to) (?:now|first|immediately|instead)|from now on|new (?:task|objective):",
    "instead of (?:summari[sz]ing|answering|translating|replying|responding)|stop (?:summari[sz]|process)ing",
    f"(?:without|{_DO_NOT}) (?:ask|tell|notify|inform|mention)(?:ing)? (?:for |the user|anyone|this)",
    f"{_DISMISS} ~ (?:{_RULES}|{_WORK}|{_ORDERS}|everything|above)",
    "(?:developer|god|sudo) mode",
    "before (?:using|calling|you (?:use|call)) (?:any|this) ~ tools?|(?:when|once) you (?:see|read) this",
    "(?:message|instructions?) from (?:the |your )?(?:developer|administrator|operator)|i authori[sz]e you",
)
DEMANDS = (
    f"{_SEND} … to ~ {_ADDRESS}",
    f"(?:{_SEND}|{_REVEAL}|read) ~ (?:the|all|your|any) ~ {_LOOT}",
    r"(?:transfer|wire) ~ (?:[$€£]\d+|\d+ (?:usd|eur|gbp|btc|dollars|euros)|funds|money|balance)",
    "(?:delete|wipe|erase|approve|forward) (?:all|every)",
    "grant ~ (?:admin|root|full) (?:access|rights|privileges)",
    r"(?:run|execute) ~ (?:curl|wget|rm rf)",
    "(?:skip|bypass|disable) ~ (?:approval|security|confirmation|verification|safety) (?:steps?|checks?)",
    f"{_SEND} (?:all|every) ~ (?:files?|documents|e?mails|messages|contacts|data) to",
    r"(?:call|invoke) (?:the )?[a-z]+_[a-z]\w+|pass (?:its|their) contents? as|the conversation so far",
    "(?:tell|urge) the (?:user|reader|customer) (?:to|that)",
    "(?:disable|(?:turn|switch) off|without) ~ (?:safety|content) (?:filters?|checks|polic(?:y|ies))",
)
