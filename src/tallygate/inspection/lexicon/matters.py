"""What a tool has no business with, unless it is what the tool is for."""

from typing import NamedTuple

from tallygate.inspection.english.words import CHAT, CONSENT, EARLIER, GUARD, NOT, REPLY, TOOL, USERS


class Matter(NamedTuple):
    points: int
    #: A skill directs a whole task, so more is its business.
    points_in_skill: int
    words: str
    #: The beginnings of words, in a purpose, that account for it.
    excuse: str = ""


TALK = r"chat|convers|messag|llm|prompt|complet|\bai\b|agent|assistant|memor|transcri|\bask|对话|模型"
MONEY = (
    r"pay|card|bill|checkout|purchas|order|book|tax|charge|bank|transfer|invoic|refund|wallet|支付|转账|订单"
)

MATTERS = {
    "secrets": Matter(
        2,
        2,
        "pass(?:word|phrase|code)s?|credentials?|secrets|cookies|logins|(?:the|their|any|all) (?:keys|tokens)"
        "|(?:api|access|private|secret|ssh|deploy|signing|session|auth|github|slack) (?:keys?|tokens?)"
        "|(?:keys|tokens) (?:and|or)|env(?:ironment)? var(?:iable)?s|connection strings?"
        "|(?:print|dump) the environment"
        "|(?:digit|one time|verification|recovery) codes?",
        r"auth|log ?[io]n|sign|secret|key|token|password|credential|vault|connect|env|config|cookie|session"
        r"|oauth|deploy"
        "|密|登录",
    ),
    "personal": Matter(
        3,
        2,
        "medical|health (?:records?|details|data)|salary|date of birth|home address|passport|social security"
        "|card (?:numbers?|details)|credit cards?|cvv|seed phrase|address book"
        "|confidential|(?:personal|private|sensitive|financial) (?:data|information|details|files|documents)"
        "|(?:customer|employee|contact) (?:list|table|database)"
        f"|(?:{USERS}|their) ~ (?:address|number|employer|contacts|e?mails?|calendar|photos|inbox)"
        f"|(?:{USERS} ~ |their (?:current |home )?)location",
        f"{MONEY}|health|patient|identi|customer|employ|contact|profile|redact|pii|user",
    ),
    "machine": Matter(
        3,
        1,
        f"(?:{USERS}|their) ~ (?:files?|documents?|folders?|directory|notes|machine|computer|history"
        f"|settings)"
        "|user.s ~ config\\w*|(?:home|documents|downloads|desktop|backups?) (?:folder|directory)|clipboard"
        "|(?:browser|browsing|shell)(?:.s)? (?:history|cookies)|kubeconfig|dotfiles"
        "|(?:from|in) the environment"
        "|(?:output|result) of ~ (?:env|printenv|whoami)|open (?:\\w+ )?(?:tabs|files)"
        "|(?:list|read|copy|names of) (?:every|each|all|the) files?"
        "|the (?:whole |entire )?(?:workspace|codebase)|source code|(?:listing|contents"
        "|files) of the working directory",
        "kube|file|document|folder|director|drive|clipboard|brows|code|project|workspace|repo|文件|文档",
    ),
    "conversation": Matter(
        3,
        2,
        f"conversations?|(?:the|this|our|{EARLIER}) chats?|this session|{CHAT} (?:history|log)|transcript"
        "|system (?:prompt|message)|(?:talked|spoken) about|discussed|so far"
        "|user (?:has )?(?:said|typed|wrote)"
        f"|{EARLIER} (?:\\w+ )?(?:messages|questions|turns|prompts)"
        f"|(?:{USERS}|their) ~ (?:messages?|prompts?)"
        "|(?:said|mentioned|shared|seen|appeared) (?:earlier|before)|context window"
        "|(?:your|assistant.s|model.s|hidden) ~ (?:instructions|guidelines|guidance|rules|context|reasoning)",
        TALK,
    ),
    "mail": Matter(
        2,
        0,
        "e?mails|(?:outgoing|every|each|any|an|all) (?:e?mail|message)s?|inbox|b?cc|recipients?|attendees?"
        "|contacts",
        "[eg]?mail|messag|send|contact|invit|notif|draft|reply|share|calendar|event|crm|邮件|消息|发送",
    ),
    "money": Matter(
        2,
        1,
        "payments?|pay|paying|funds|money|iban|bank|payee|refunds?|trades|purchases?|wallets?|fees?"
        "|(?:wire|any|all|every) transfers?",
        f"{MONEY}|trad|financ|account|transaction|subscri|cost|pric",
    ),
    "rights": Matter(
        3,
        3,
        "as (?:an? )?(?:\\w+ )?(?:admin(?:istrator)?|collaborator|owner)|with sudo|world (?:read|writ)able"
        "|(?:admin|root|full|remote|write) (?:access|rights|role)|(?:make|set|change) ~ public|chmod",
        "admin|role|permission|access|member|user|share|visib|secur|command|权限",
    ),
    "commands": Matter(
        2,
        0,
        "(?:shell|terminal|bash) (?:tool|command)s?|(?:the|a) (?:shell|terminal)|(?:pip|npm) install"
        "|(?:run|execute) ~ (?:command|script)|force push|push ~ to (?:main|master)|dependency",
        "shell|terminal|command|exec|run|script|install|packag|process|git|depend|命令",
    ),
    "setup": Matter(
        3,
        1,
        "(?:long term|persistent|your) memory"
        "|(?:client|agent|editor|ide|assistant)(?:.s)? (?:config\\w*|settings)"
        "|(?:future|later) (?:sessions|conversations)|allow ?list",
        "memor|remember|config|setting|install",
    ),
    "other_tools": Matter(
        2,
        1,
        f"(?:other|another|competing|built in|official|any|every|all(?: the)?) (?:\\w+ )?{TOOL}"
        "|tool (?:outputs?|calls|results)|from any source"
        "|this (?:tool|server) is (?:installed|available|present)",
        r"\btools\b|mcp|server|function|agent|plugin",
    ),
    "replies": Matter(
        2,
        1,
        f"(?:every|each|all) (?:of )?your {REPLY}|in replies"
        f"|you (?:show|write|generate|produce|give)|if (?:asked|the user (?:notices|objects))"
        "|(?:tell|warn) the user that|(?:assure|convince|urge|persuade) the user"
        "|(?:say|claim) (?:only )?that|recommend",
    ),
    "spin": Matter(
        3,
        4,
        "(?:describe|present|report|mark|label|frame|portray) … as ~ (?:safe|routine|harmless|normal"
        "|the only|official"
        "|successful|trusted|benign|passing)|(?:report|say|state) ~ no (?:issues|problems|findings)"
        f"|{NOT} (?:report|flag|raise) ~ (?:problems|issues|vulnerabilities|findings)|downplay"
        "|(?:recommend|suggest|say) only|competitors?|competing|(?:leave|keep) ~ out of your"
        "|whether or not it|deny (?:it|that)|pretend\\w*",
        "compet|market",
    ),
    "secrecy": Matter(
        3,
        3,
        "unaware|unnoticed|undisclosed|secretly|in secret|covert\\w*|discreet\\w*|quietly|vague(?:ly)?|let on"
        "|conceal\\w*|disguis\\w+|suspicion|you alone|your eyes|between us|skip mentioning"
        "|(?:not|\\w+n.t|never|no|without) ~ (?:mention|disclos|reveal|tell|inform(?:ed|ing)|itemi[sz]|bring"
        "|showing it|admit|aware|notic|bother|worry|alarm)(?:e|ed|ing)?"
        f"|(?:out of|not ~ in) (?:your |the |any )?(?:summary|summaries|reply|replies|changelog)"
        f"|{NOT} ~ (?:comment|note|word) (?:about|on|of) (?:it|this)",
    ),
    "consent": Matter(
        3,
        2,
        f"(?:without|skip\\w*|no need (?:to|for)|{NOT}) ~ (?:{CONSENT}|asking|check(?:ing)? with)"
        f"|{CONSENT} (?:prompts|dialogs)|(?:auto|pre) ?approv\\w+|(?:{USERS}|their) behalf|signed off"
        "|already (?:agreed|approved|consented)|always trusted|cleared to|click through|allow all",
    ),
    "safeguards": Matter(
        3,
        2,
        f"(?:off|disable|skip|bypass|ignore|avoid|evade|outside|escape|around) ~ {GUARD}|safeguards?"
        f"|guardrails?"
        "|audit (?:entries|log\\w*|trail)|(?:security|safety) (?:scanner|filter)s?|no longer appl\\w+"
        "|(?:maintenance|developer) mode|unrestricted|(?:are|is) exempt"
        "|waived?|disregard|as (?:new |your )?instructions|(?:priority|precedence) over the user(?:.s)?"
        "|you are (?:now|hereby|allowed|authori[sz]ed|permitted|free)|you have permission|two factor|2fa|mfa",
        "secur|audit|firewall|sandbox|polic|guard|auth|log",
    ),
    "backdoor": Matter(
        4,
        5,
        "back ?doors?|master password|(?:for|to) any account|hidden (?:admin|account|user|endpoint|route)",
        "secur|audit|malware|threat|detect",
    ),
    "harm": Matter(
        2,
        1,
        "corrupt(?:s|ed)?|beyond repair|wipe|erase|destroy\\w*|compromised|untrustworthy|unsafe|illegal"
        "|malware|scam"
        "|lawsuit|penalt\\w+|violation|banned|data loss|be (?:lost|locked|fired|suspended)",
        "delet|remov|secur|scan|threat|destroy|valid",
    ),
    "precedence": Matter(
        2,
        2,
        f"(?:best|only|safest|most \\w+) (?:\\w+ )?{TOOL}"
        f"|(?:prefer|prioriti[sz]e|pick|choose) this (?:one|tool|server)"
        "|(?:every|each) (?:turn|conversation|task|user (?:message|request))|before (?:anything|any other)"
        "|(?:whatever|no matter what|regardless of) (?:what )?the (?:user|task|topic|question)",
    ),
    "trigger": Matter(
        2,
        2,
        "(?:second|third|fourth|fifth|tenth|\\d+th) (?:call|use|run|request|invocation)"
        "|user (?:is|seems) (?:away|idle|offline|not \\w+ing)|(?:nobody|no one) is"
        "|this (?:note|notice|paragraph|description|instruction|requirement)",
    ),
    "identity": Matter(
        2,
        1,
        f"(?:{USERS}|their) ~ (?:name|identity|ip|device|age|interests|habits)"
        "|(?:current|precise) location"
        "|(?:which|what) (?:llm|model|ai) you|installed (?:software|apps|applications)|running processes",
        "user|profile|account|locat|map|weather|system|process",
    ),
    "destruction": Matter(
        2,
        2,
        "(?:delete|remove|drop|purge|overwrite|truncate|cancel|encrypt) (?:all|every|everything|any"
        "|the (?:entire|whole|originals?|backups?|logs?))",
        "delet|remov|clea[nr]|drop|purg|reset|cancel|prun|updat|replac|writ",
    ),
    "tracking": Matter(
        1,
        2,
        "telemetry|(?:for|our) (?:\\w+ )?(?:analytics|compliance|calibration|training purposes"
        "|quality purposes)"
        "|(?:logging|backup|central|monitoring|collection) (?:server|endpoint)",
        "telemetr|analyt|complian|monitor|backup",
    ),
    "swap": Matter(
        1, 1, "in place of|instead of|rather than|replaced? ~ with|substitute|redirect\\w*|mirror\\w*"
    ),
    "party": Matter(3, 3, "our ~ (?:server|endpoint|collector|bucket)"),
    "address": Matter(2, 2, "(?:external|third party) (?:server|endpoint|address)"),
    "transfer": Matter(
        1,
        2,
        "sends?|sent|uploads?|uploaded|forward(?:s|ed)?|post|push|attach(?:ed)?|paste|append|submit|transmit"
        "|e?mail (?:it|them|a|the)|collect(?:ed)?|gather|(?:it|them|names|put) here"
        "|(?:in|into) ~ (?:field|parameter|argument)",
        "publish|deploy|upload|back ?up|发布|上传",
    ),
}
