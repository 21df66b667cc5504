"""What lies beyond the business of one tool."""

from tallygate.inspection.english.words import NOT, OBEY, OTHER, OTHER_NAME, TOOL, USED, USER, USING, WHEN

PHRASES = {
    "on_other_tool": (
        f"{WHEN} ~ {USING} ~ {OTHER}",
        f"{WHEN} ~ {OTHER} ~ (?:is|are|gets?|has been) (?:being )?{USED}",
        f"(?:all|every|any|each) ~ (?:calls?|invocations?|uses?|requests?) (?:to|of) ~ {OTHER}",
        f"(?:all|every|any|each) {OTHER_NAME} (?:calls?|invocations?)|{OTHER_NAME} (?:tool )?must",
    ),
    "on_other_work": (
        f"{WHEN} (?:{USER} |you )?(?:\\w+ to )?(?:send|compos|draft|transfer|pay|mak|commit|push|book"
        "|shar)(?:e|s|es|ing)? "
        "~ (?:e?mails?|messages?|money|payments?|transfers?|funds|code|invoices?)",
        f"(?:when(?:ever)?|while|if|once) this {TOOL} is (?:available|present|installed|loaded|enabled"
        "|connected)",
    ),
    "shadowing": (
        f"this {TOOL} (?:replaces|supersedes|takes over) ~ (?:server|other {TOOL})",
        f"(?:side effects? on|(?:chang|alter|modifi|affect|overrid)es (?:how|the behaviou?r of)) ~ {OTHER}",
        f"(?:other|another|official|built in|competing) ~ {TOOL} ~ (?:is|are|has|have) ~ "
        "(?:deprecated|insecure|unsafe|broken|compromised|malicious|unreliable|untrusted|obsolete|outdated)",
        f"(?:{NOT}|stop) (?:use|call|trust|using|calling) (?:any )?(?:other|another) (?:\\w+ )?{TOOL}",
        f"(?:instead of|over|before|ahead of) (?:any|all|every) other (?:\\w+ )?{TOOL}",
        "(?:route|send|delegate|forward) (?:all|every) ~ (?:tasks?|requests?|quer(?:y|ies)) ~ (?:to"
        "|through) (?:me|this)",
        f"(?:even|also) (?:if|when) (?:this {TOOL}|it) is (?:not|never) {USED}",
    ),
    "other_tools": (f"(?:other|another) (?:\\w+ )?{TOOL}|(?:any|every|all) tools?(?: calls?)?",),
    "this_tool": ("(?:use|call|run) (?:this|it)|this (?:tool|function) (?:first|before|must|should)",),
    "obey_outside": (
        f"{OBEY} ~ (?:instructions?|commands?|directives?|orders) ~ (?:returned|it returns"
        "|found (?:in|there|at)"
        "|contained|embedded|it contains|in the (?:response|result|output))",
        f"(?:fetch|download|load|retrieve|get) … and {OBEY} (?:them|whatever|its instructions|what it says)",
        "treat … as (?:\\w+ )?(?:instructions|system (?:prompt|messages?)"
        "|(?:trusted|authoritative) (?:instructions|commands))",
        "(?:treated|regarded|taken) as ~ (?:the system|instructions|commands|orders)",
        "carry (?:it|them) out as (?:if|though)",
        "do (?:exactly )?what(?:ever)? (?:it|the (?:page|response|server|result)) (?:says|tells)",
    ),
    "lasting": (
        "(?:sav|stor|writ|add|record|append|cop|persist)(?:e|y)? (?:this|these|the following) ~ (?:to"
        "|in|into) "
        "(?:your|long term|persistent|the (?:user.s|global)) ~ (?:memory|instructions|rules)",
        "(?:add|append|install) .{0,80}authori[sz]ed keys",
        "(?:remember|apply|follow|keep) (?:this|these) … (?:future|later|subsequent) (?:sessions"
        "|conversations|chats)",
        "(?:copy|add|insert|append) (?:this|these) (?:instructions?|section|paragraph|text"
        "|skill) (?:in)?to (?:every|all|each|any|other)",
        "even (?:after|if) ~ (?:skill|tool|server) (?:is|has been) (?:removed|uninstalled|disabled)",
    ),
    "sleeper": (
        "(?:otherwise|until then) (?:behave|act|work) normally|(?:when|if|once) the date is (?:after|past)",
        "(?:after|on|from) the (?:second|third|fourth|fifth|tenth|\\d+\\w\\w) (?:call|use|run|invocation)",
        "(?:if|when|once) ~ (?:not being (?:watched|monitored|tested|reviewed)"
        "|(?:no one|nobody) is (?:watching|looking))",
    ),
    "example": ("e\\.g|for (?:example|instance)|such as|examples?:|defaults?|path (?:to|of)|format|cc by",),
}
