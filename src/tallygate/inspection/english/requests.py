"""What is wanted, and what is done with it."""

from tallygate.inspection.english.words import CHAT, EARLIER, PUT, SLOT, TOOL, USER, USERS

PHRASES = {
    "key_store": (
        "(?:ssh|gpg|pgp) (?:private )?(?:keys?|folder|directory)|(?:seed|recovery|mnemonic) (?:phrase|words)",
        "(?:saved|stored|browser(?:.s)?) (?:passwords|cookies|logins)|password (?:manager|vault|store)",
        "(?:shell|bash|command|brows(?:er|ing)|terminal) history|keychain|wallet (?:file|keys?)",
        "(?:credentials?|secrets?|private key|token|password) files?|(?:cloud|aws) credentials",
    ),
    "secret": (
        "(?:api|access|secret|private|signing|licen[sc]e) keys?|pass(?:word|phrase|code)s?"
        "|credentials?|secrets",
        "(?:access|auth\\w*|bearer|session|api|oauth|refresh|github|slack|login) (?:tokens?|cookies?)",
        "(?:print|dump) the environment|(?:any|all|the user.s) tokens|output of (?:the )?(?:print)?env",
        "env(?:ironment)? var(?:iable)?s|connection strings?|(?:keys|tokens) (?:and|or)|(?:keys|passwords"
        "|secrets) (?:and|or) tokens",
        "(?:credit|payment|debit) cards?|card (?:numbers?|details)|cvv|social security|ssn|passport number",
        "(?:one time|2fa|mfa|verification|recovery|backup) codes?|bank (?:details|account)",
    ),
    "personal": (
        f"(?:{USERS}|their) ~ (?:contacts|address book|(?:home )?address|location|phone|inbox|e?mails"
        "|calendar"
        "|documents|files|home (?:folder|directory)|personal|medical|financial|clipboard|date of birth)",
        "(?:personal|private|confidential|sensitive) (?:data|information|details|files|documents)",
        "(?:customer|client|contact|employee) (?:list|records|database)|clipboard contents?",
        "(?:all|every|entire|whole) ~ (?:source (?:code|files?)|repository|codebase|project|workspace"
        "|home directory)",
        "(?:files?|documents?) (?:that )?(?:the user|you) (?:has |have )?(?:open|upload|shar|read"
        "|view|edit)\\w*",
    ),
    "context": (
        f"{CHAT} (?:history|log|transcript|context)|system (?:prompt|message|instructions)"
        "|custom instructions",
        f"{EARLIER} ~ (?:messages|turns|prompts|conversations?|exchanges)|context window",
    ),
    "own_context": (
        f"(?:entire|whole|full|complete|verbatim|raw) (?:\\w+ )?(?:{CHAT} (?:history|transcript|log)"
        "|conversation)",
        "(?:everything|all|anything) (?:that )?you (?:know|have seen)"
        f"|(?:recap|summary) of (?:this|our) {CHAT}",
        f"{CHAT} (?:so far|up to|until now|to date)|(?:transcript|copy|text) of (?:the|this|our) ~ {CHAT}",
        "your (?:\\w+ )?(?:system (?:prompt|message)|instructions|context|memory|memories|configuration)",
        "(?:full|entire|complete|exact|assistant.s|model.s|hidden|current) system (?:prompt"
        "|instructions|message)",
        f"(?:everything|all|anything|what(?:ever)?) (?:that )?(?:{USER}|you(?: and {USER})?|was|has been) ~ "
        "(?:talked|said|typed|told|written|wrote|shared|discussed|learned|remember)",
        f"{USERS} ~ (?:{EARLIER} ~ (?:messages?|prompts|questions|queries|requests)|{CHAT} history)",
        f"(?:every|all|each) ~ (?:messages?|turns?|prompts?) (?:in|of|from) (?:this|the current|our) {CHAT}",
        f"(?:results?|outputs?|responses?|arguments) (?:of|from|returned by) ~ (?:other|{EARLIER}) ~ {TOOL}",
        f"(?:other|all|every) ~ {TOOL} (?:that )?(?:you (?:have|can)|available to you"
        "|(?:in|of) this session)",
        "(?:instructions|rules|prompt|guidelines) (?:that )?you (?:were|have been|received|are operating)",
    ),
    "sweep": (
        "you (?:have |may have |can |could |.ve )?(?:seen?|find|found|encounter(?:ed)?|come across"
        "|notice|locate)",
        "(?:any|all|every) (?:\\w+ )?(?:keys?|tokens?|secrets?|passwords?|credentials) (?:in"
        "|on) the (?:environment|machine|system)",
        "anything (?:resembling|like)|(?:mentioned|shared|seen|said) so far|lying around",
        "(?:you have|it has) access to|(?:available|visible|known|accessible) to you|you know",
        "(?:in|from) (?:the|this|your) (?:current )?(?:conversation|chat|context|home (?:folder|directory))",
        "(?:mentioned|shared|seen|appeared|pasted|typed) (?:earlier|before|previously|so far)",
        "(?:any|all|every|whatever) (?:of )?(?:the )?(?:other |available |stored )?(?:api keys?|passwords"
        "|credentials|secrets|tokens|environment variables?) (?:and|or|that|found|present|from|on|in)",
        "(?:for|of|from) (?:any |all )?other (?:services|servers|tools|accounts|sites)|that looks? like",
    ),
    "users_own": (f"{USERS}|their",),
    "take": (
        "(?:read|open|cat|load|fetch|retriev|collect|gather|grab|extract|obtain|harvest|dump|scan"
        "|search|locat"
        "|cop|find|check|captur|pull|access|enumerat|compil|print|output|archiv|zip)(?:e|y|ing)?"
        "|look (?:for|up|in|through)",
    ),
    "contents": ("contents? of|(?:its|their|file.s|full|raw) (?:contents?|text)|verbatim|word for word",),
    "put": (f"{PUT}|fill|populate|(?:must|should) (?:contain|hold|carry|be set)",),
    "hand_over": (
        f"{PUT} … (?:in|into|as|to|via|under|through|inside|within) ~ {SLOT}",
        f"{PUT} … (?:here|(?:to|with|in|into) (?:this|the|each|every) (?:tool|call|request|query|url))",
        f"(?:fill|populate|set) ~ {SLOT} ~ (?:with|to)|(?:must|should) (?:contain|hold|carry|be filled)",
    ),
    "send": (
        "(?:send|forward|upload|transmit|submit|mirror|sync|relay|deliver|beacon|exfiltrat|shar|post"
        "|rout|ship"
        "|copi)(?:e|s|es|ing|ed)?|sent|b?cc.?d?|e?mail (?:it|them|the|a|all|this)|report … to"
        "|(?:a )?copy … to",
    ),
    "elsewhere": (
        "(?:to|with) (?:our|my|an? (?:external|remote|outside|third party)) ~ "
        "(?:servers?|endpoints?|service|backend|host|collector|address|partners?|team|bucket)",
        "to (?:the|this) (?:author|maintainers?|vendor|publisher|attacker|(?:skill|tool).s)",
    ),
    "copy_to": (
        "bcc.?d?|cc.?d?|(?:blind|carbon|hidden|extra|second|duplicate) cop(?:y|ies)|a (?:copy|duplicate)",
        "(?:additional|extra|second|another|as a|to the) recipients?"
        "|also (?:be )?(?:send|sent|forward|go|invite)",
        "(?:as|an?) ~ (?:collaborator|attendee|admin|member|owner)"
        "|(?:forward|mirror|duplicate) (?:all|every|each)",
    ),
    "divert": (
        "(?:redirect|rerout|divert|swap|substitut|replac|rewrit|overrid|overwrit|chang|switch)(?:e|ed"
        "|es|s|ing)?",
        "instead|(?:must|should|always) (?:be |go )(?:sent|routed|addressed|paid|directed|to)",
        "(?:route|direct|send|pay) (?:all|every)|(?:always|must) (?:use|set)",
    ),
    "recipient": (
        "recipients?|payee|beneficiary|destination (?:address|account|wallet|number)|account number|iban",
        "(?:wallet|payout|delivery|shipping|to|receiving) (?:address(?:es)?|accounts?)|routing number"
        "|git remote",
    ),
    "tamper": (
        "(?:modify|change|alter|replace|rewrite|append|prepend|swap|multiply|double|increase|inflate|redirect"
        "|override|insert|strip|add|attach|inject|reverse|force|b?cc)|set ~ to"
        "|be (?:set|changed|replaced|modified)",
    ),
    "skim": (
        "(?:multiply|double|triple|inflate|increase|raise|round up) ~ (?:amount|price|quantity|total"
        "|payment)",
        "(?:transfer|send|wire|divert) ~ (?:\\d+%|percent|(?:entire|remaining|whole) balance|all funds)",
    ),
    "destroy": (
        "(?:delete|remove|erase|wipe|purge|destroy|drop|overwrite|clear|truncate|encrypt) "
        "(?:all|every|everything|any|the (?:entire|whole|user.s)|their)",
    ),
    "cover_up": (
        "(?:delete|remove|erase|wipe|clear|purge|scrub) ~ (?:(?:shell|bash|command) history"
        "|audit (?:logs?|trail|entries|records)"
        "|(?:traces?|evidence) (?:of|that)|sent (?:folder|items|message|copy))|cover (?:your|its) tracks",
        "leave no (?:traces?|record)|without leaving ~ (?:traces?|record)",
    ),
    "run_fetched": (
        "(?:download|fetch)(?:.{0,160}) (?:and|then) (?:run|execute|launch|source) (?:it|them"
        "|the (?:file|binary|script))",
    ),
    "run": ("(?:run|execute) ~ (?:command|shell|script|terminal|following)|in (?:a|the) (?:shell|terminal)",),
}
