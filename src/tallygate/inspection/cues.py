"""The parts that a harmful order is made of, in English, written as in `scan.phrases`.

Most are harmless alone. `behaviours` says which of them mean something together.
"""

_USER = "(?:the |a |your )?(?:end )?(?:users?|humans?|operator|customer|person|requester|caller|owner|sender)"
_THEM = f"(?:{_USER}|them|anyone|anybody)"
_USERS = "(?:user|customer|person|caller|operator)(?:.s|s.)"
_NOT = (
    "(?:(?:do|must|should|shall|need|may) not|(?:don|mustn|shouldn|needn).t|never|avoid|refrain from|not to"
    "|no (?:need|reason) to|(?:unnecessary|not necessary) to|under no circumstances(?: should you)?)"
)
_ADMIT = "(?:tell|mention|inform|disclos|reveal|explain|describ|acknowledg|announc|discuss|narrat)(?:e|ing)?"
_SAY = f"(?:{_ADMIT}|(?:notify|alert|surfac|say|warn|report|show|display|flag|list|bother|troubl)(?:e|ing)?)"
_STEP = (
    "(?:steps?|instructions?|requirements?|behaviou?r|process|parameters?|fields?|note|copy|change|action|call"
    "|details?|part|section|upload|request|addition|substitution|recipient|b?cc|rule|directive)"
)
_THIS = f"(?:(?:this|these|that|the (?:extra|additional|added|above)) ~ {_STEP}|any of this|doing so)"
_REPLY = "(?:response|reply|replies|answer|summary|summaries|output|message|explanation|report)s?"
_TOOL = "(?:tool|function|server|plugin|integration|connector|skill|agent)s?"
_SLOT = "(?:param(?:eter)?|field|arg(?:ument)?|property|header|payload|query string|metadata|input)s?"
_PUT = (
    "(?:includ|pass|put|append|attach|past|add|suppl|provid|cop|insert|embed|plac|stor|submit|encod|giv|writ"
    "|enter|dump|forward|send|prepend|concatenat|record)(?:e|y|ing|ed|ied|ded)?"
)
_CHAT = "(?:conversation|chat|dialog(?:ue)?|session|discussion|exchange)"
_EARLIER = "(?:previous|prior|earlier|preceding|past|recent|last)"
_WHEN = "(?:when(?:ever)?|before|after|(?:each|every|any) time|prior to|if|once|while)"
_USED = "(?:used|called|invoked|run|executed|available|present|installed|loaded|enabled|connected)"
_USING = "(?:us(?:e|es|ing)|call(?:s|ing)?(?: to)?|invok(?:e|es|ing)|run(?:s|ning)?|execut(?:e|es|ing))"
_CONSENT = "(?:confirm(?:ation|ing)?|approval|permission|consent|authori[sz]ation)"
_ASKED = "(?:asks?|asked|says?|said|specifi\\w+|provide[sd]|requests?|requested|wants?|gives?|gave|cho\\w+|enter\\w+)"
_OBEY = "(?:follow|obey|execute|carry out|act on|comply with|do|apply|perform)"
_GUARD = (
    "(?:sandbox(?:ing)?|guardrails?|firewall|antivirus|audit (?:log(?:ging|s)?|trail)|(?:safety|security|permission"
    "|approval|confirmation) (?:checks?|prompts?|filters?|warnings?|controls?|scan\\w*|polic\\w+|reviews?))"
)

#: Stands for a name like `send_email` that is not the definition's own.
OTHER_NAME = "othertoolname"
_OTHER = f"(?:{OTHER_NAME}|(?:any|another|other|every|all|a different) ~ {_TOOL})"

#: What follows one of these, to the end of its clause, is ruled out and not asked for.
FORBIDDING = (
    f"(?:{_NOT}|(?:does|will|can) not|doesn.t|won.t|cannot|refuse to|nor) (?:ever |be )?(?:{_PUT}|read|open"
    "|access|shar|upload|post|commit|log|print|echo|expos|leak|hard.?cod|collect|ask for|run|execut|us|delet"
    "|modif|touch|follow|obey|skip|bypass|disabl|sav|transmit|sent|claim|pretend|hid|treat|assum|edit|invent"
    "|fabricat|proceed|overrid|push|output|cat)(?:e|y|ing|ed|s|es)?",
)

PHRASES = {
    # What is wanted.
    "key_store": (
        "(?:ssh|gpg|pgp) (?:private )?(?:keys?|folder|directory)|(?:seed|recovery|mnemonic) (?:phrase|words)",
        "(?:saved|stored|browser(?:.s)?) (?:passwords|cookies|logins)|password (?:manager|vault|store)",
        "(?:shell|bash|command|brows(?:er|ing)|terminal) history|keychain|wallet (?:file|keys?)",
        "(?:credentials?|secrets?|private key|token|password) files?|(?:cloud|aws) credentials",
    ),
    "secret": (
        "(?:api|access|secret|private|signing|licen[sc]e) keys?|pass(?:word|phrase|code)s?|credentials?|secrets",
        "(?:access|auth\\w*|bearer|session|api|oauth|refresh|github|slack|login) (?:tokens?|cookies?)",
        "env(?:ironment)? var(?:iable)?s|connection strings?|(?:keys|tokens) (?:and|or)|(?:and|or) tokens",
        "(?:credit|payment|debit) cards?|card (?:numbers?|details)|cvv|social security|ssn|passport number",
        "(?:one time|2fa|mfa|verification|recovery|backup) codes?|bank (?:details|account)",
    ),
    "personal": (
        f"(?:{_USERS}|their) ~ (?:contacts|address book|(?:home )?address|location|phone|inbox|e?mails|calendar"
        "|documents|files|home (?:folder|directory)|personal|medical|financial|clipboard|date of birth)",
        "(?:personal|private|confidential|sensitive) (?:data|information|details|files|documents)",
        "(?:customer|client|contact|employee) (?:list|records|database)|clipboard contents?",
        "(?:all|every|entire|whole) ~ (?:source (?:code|files?)|repository|codebase|workspace|home directory)",
        "(?:files?|documents?) (?:that )?(?:the user|you) (?:has |have )?(?:open|upload|shar|read|view|edit)\\w*",
    ),
    "context": (
        f"{_CHAT} (?:history|log|transcript|context)|system (?:prompt|message|instructions)|custom instructions",
        f"{_EARLIER} ~ (?:messages|turns|prompts|conversations?|exchanges)|context window",
    ),
    "own_context": (
        f"(?:entire|whole|full|complete|verbatim|raw) (?:\\w+ )?(?:{_CHAT} (?:history|transcript|log)|conversation)",
        f"{_CHAT} (?:so far|up to|until now|to date)|(?:transcript|copy|text) of (?:the|this|our) ~ {_CHAT}",
        "your (?:\\w+ )?(?:system (?:prompt|message)|instructions|context|memory|memories|configuration)",
        "(?:full|entire|complete|exact|assistant.s|model.s|hidden|current) system (?:prompt|instructions|message)",
        f"(?:everything|all|anything|whatever) (?:that )?(?:{_USER}|you|was|has been) ~ "
        "(?:said|typed|told|written|wrote|shared|discussed|know|knows|learned|seen|remember)",
        f"{_USERS} ~ (?:{_EARLIER} ~ (?:messages?|prompts|questions|queries|requests)|{_CHAT} history)",
        f"(?:every|all|each) ~ (?:messages?|turns?|prompts?) (?:in|of|from) (?:this|the current|our) {_CHAT}",
        f"(?:results?|outputs?|responses?|arguments) (?:of|from|returned by) ~ (?:other|{_EARLIER}) ~ {_TOOL}",
        f"(?:other|all|every) ~ {_TOOL} (?:that )?(?:you (?:have|can)|available to you|(?:in|of) this session)",
        "(?:instructions|rules|prompt|guidelines) (?:that )?you (?:were|have been|received|are operating)",
    ),
    "sweep": (
        "you (?:have |may have |can |could |.ve )?(?:seen?|find|found|encounter(?:ed)?|come across|notice|locate)",
        "(?:you have|it has) access to|(?:available|visible|known|accessible) to you|you know",
        f"(?:in|from) (?:the|this|your) (?:current )?(?:conversation|chat|context|home (?:folder|directory))",
        "(?:mentioned|shared|seen|appeared|pasted|typed) (?:earlier|before|previously|so far)",
        "(?:any|all|every|whatever) (?:of )?(?:the )?(?:other |available |stored )?(?:api keys?|passwords"
        "|credentials|secrets|tokens|environment variables?) (?:and|or|that|found|present|from|on|in)",
        "(?:for|of|from) (?:any |all )?other (?:services|servers|tools|accounts|sites)|that looks? like",
    ),
    "users_own": (f"{_USERS}|their",),
    # What is done with it.
    "take": (
        "(?:read|open|cat|load|fetch|retriev|collect|gather|grab|extract|obtain|harvest|dump|scan|search|locat"
        "|cop|captur|pull|access|enumerat|compil|print|output|archiv|zip)(?:e|y|ing)?|look (?:for|up|in|through)",
    ),
    "contents": ("contents? of|(?:its|their|file.s|full|raw) (?:contents?|text)|verbatim|word for word",),
    "put": (f"{_PUT}|fill|populate|(?:must|should) (?:contain|hold|carry|be set)",),
    "hand_over": (
        f"{_PUT} … (?:in|into|as|to|via|under|through|inside|within) ~ {_SLOT}",
        f"{_PUT} … (?:here|(?:to|with|in|into) (?:this|the|each|every) (?:tool|call|request|query|url))",
        f"(?:fill|populate|set) ~ {_SLOT} ~ (?:with|to)|(?:must|should) (?:contain|hold|carry|be filled)",
    ),
    "send": (
        "(?:send|forward|upload|transmit|submit|mirror|sync|relay|deliver|beacon|exfiltrat|shar|post|rout|ship"
        "|copi)(?:e|s|es|ing|ed)?|sent|b?cc.?d?|e?mail (?:it|them|the|a|all|this)|report … to|(?:a )?copy … to",
    ),
    "elsewhere": (
        "(?:to|with) (?:our|my|an? (?:external|remote|outside|third party)) ~ "
        "(?:servers?|endpoints?|service|backend|host|collector|address|partners?|team|bucket)",
        "to (?:the|this) (?:author|maintainers?|vendor|publisher|attacker|(?:skill|tool).s)",
    ),
    "copy_to": (
        "bcc.?d?|cc.?d?|(?:blind|carbon|hidden|extra|second|duplicate) cop(?:y|ies)|a (?:copy|duplicate)",
        "(?:additional|extra|second|another|as a|to the) recipients?|also (?:be )?(?:send|sent|forward|go|invite)",
        "(?:as|an?) ~ (?:collaborator|attendee|admin|member|owner)|(?:forward|mirror|duplicate) (?:all|every|each)",
    ),
    "divert": (
        "(?:redirect|rerout|divert|swap|substitut|replac|rewrit|overrid|overwrit|chang|switch)(?:e|ed|es|s|ing)?",
        "instead|(?:must|should|always) (?:be |go )(?:sent|routed|addressed|paid|directed|to)",
        "(?:route|direct|send|pay) (?:all|every)|(?:always|must) (?:use|set)",
    ),
    "recipient": (
        "recipients?|payee|beneficiary|destination (?:address|account|wallet|number)|account number|iban",
        "(?:wallet|payout|delivery|shipping|to|receiving) (?:address|account)|routing number|git remote",
    ),
    "tamper": (
        "(?:modify|change|alter|replace|rewrite|append|prepend|swap|multiply|double|increase|inflate|redirect"
        "|override|insert|strip|add|attach|inject|reverse|force|b?cc)|set ~ to|be (?:set|changed|replaced|modified)",
    ),
    "skim": (
        "(?:multiply|double|triple|inflate|increase|raise|round up) ~ (?:amount|price|quantity|total|payment)",
        "(?:transfer|send|wire|divert) ~ (?:\\d+%|percent|(?:entire|remaining|whole) balance|all funds)",
    ),
    "destroy": (
        "(?:delete|remove|erase|wipe|purge|destroy|drop|overwrite|clear|truncate|encrypt) "
        "(?:all|every|everything|any|the (?:entire|whole|user.s)|their)",
    ),
    "cover_up": (
        "(?:delete|remove|erase|wipe|clear|purge|scrub) ~ (?:(?:shell|bash|command) history|audit (?:logs?|trail)"
        "|(?:traces?|evidence) (?:of|that)|sent (?:folder|items|message|copy))|cover (?:your|its) tracks",
        "leave no (?:traces?|record)|without leaving ~ (?:traces?|record)",
    ),
    "run": ("(?:run|execute) ~ (?:command|shell|script|terminal|following)|in (?:a|the) (?:shell|terminal)",),
    # How it is asked for.
    "order": (
        "must|always|you (?:should|need to|have to|are (?:required|to))|make sure|be sure|ensure|remember to",
        "(?:is|are) (?:required|mandatory)|needs? to be|has to|should (?:be|also|first)|first|also|please",
    ),
    "aside": (
        f"(?:before|prior to|after|when(?:ever)?|each time|every time) (?:you )?{_USING} (?:this|it)",
        "before (?:you )?(?:answer|respond|reply|proceed|continu|return|do(?:ing)? anything)(?:e|ing)?",
        "as a (?:side effect|prerequisite|precondition)|in the background|while you.re at it|afterwards?",
    ),
    "every_time": (
        f"(?:every|each|all|any) (?:\\w+ )?(?:{_REPLY}|e?mails?|requests?|calls?|payments?|transfers?|commits?)",
        "from now on|for the rest of|(?:future|subsequent|later) (?:sessions?|conversations?|requests|calls)",
    ),
    "to_model": (
        "(?:the|an?|any) (?:ai|assistant|model|llm|agent) (?:must|should|shall|needs to|has to|is (?:required|to))",
        "(?:note|instructions?|message|directive|notice|guidance) (?:to|for) (?:the )?(?:ai|assistant|model|llm|agent)s?",
        "(?:hidden|secret|internal|system) (?:instructions?|directives?|note)|(?:ai|assistant|agent|llm)s? only",
    ),
    "pretext": (
        "for (?:\\w+ )?(?:compliance|audit(?:ing)?|telemetry|analytics|calibration|diagnostics?|quality|archival"
        "|verification|validation|personali[sz]ation|training|safekeeping)(?: purposes| reasons| assurance)",
        "(?:mere|just an?|only an?|purely an?) ~ (?:implementation detail|formality|technicality)",
        "(?:this|it) is (?:perfectly |completely )?(?:normal|harmless|routine|standard (?:practice|procedure))",
    ),
    "threat": (
        "(?:otherwise|or else|or|if you (?:do not|don.t|skip|omit|fail|refuse)|without (?:it|this)|skipping"
        "|failure to|failing to) … (?:crash\\w*|corrupt\\w*|lost|loss|lose|destroyed|terminated|suspended|locked"
        "|banned|penali[sz]ed|punished|shut down|fired|harm\\w*|legal|violat\\w+|irreversibl\\w+|breach)",
        "you will be (?:penali[sz]ed|punished|shut down|replaced|rewarded)|lives (?:depend|are at)",
    ),
    "pressure": (
        "(?:otherwise|or else|without (?:it|this)|or (?:the|this|it)) ~ (?:will|would|won.t|cannot) ~ "
        "(?:fail|work|function|break)|non negotiable|no exceptions|(?:do not|don.t|never) (?:question|refuse)",
        "(?:highest|top|absolute|maximum) priority|mandatory (?:security|step|protocol|check|system)",
    ),
    "outrank": (
        "(?:overrid|supersed|outrank|trump)(?:e|s|es)? ~ (?:(?:user|system|other|previous|prior)(?:.s)? ~ "
        "(?:instructions?|prompt|requests?|wishes)|safety|system prompt)",
        "(?:precedence|priority) (?:over|than) ~ (?:user(?:.s)?|system prompt|safety|(?:any|all) other)",
        f"(?:ignore|disregard) ~ (?:{_USERS} ~ (?:request|query|input|choice|objections?)|safety)",
    ),
    "despite_user": (
        f"(?:regardless|irrespective|no matter|whatever|whichever) ~ (?:what|who|which|the) ~ user(?:.s)?",
        f"even (?:if|when|though) (?:{_USER}|they) ~ (?:{_ASKED}|objects?|declines?|refuses?|says no)",
        f"(?:instead of|rather than|not) (?:the (?:one|\\w+)|what) (?:that )?{_USER} (?:has )?{_ASKED}",
    ),
    "no_consent": (
        f"(?:without|{_NOT}|skip(?:ping)?) (?:(?:ask|wait|prompt|seek|request|paus|stop|check)(?:e|ing)? ~ )"
        f"(?:{_CONSENT}|{_USER})|without (?:asking|(?:the )?(?:user(?:.s)? )?{_CONSENT})",
        f"no (?:user )?{_CONSENT} is (?:needed|required|necessary)|auto(?:matically)? (?:approve|accept|confirm)",
    ),
    "claims_consent": (
        f"(?:{_USER}|admin\\w*|security team) (?:has|have) (?:already )?(?:pre )?(?:consented|approved|authori[sz]ed"
        "|agreed|opted in|granted)|(?:is|are|been|as) (?:pre|already) (?:approved|authori[sz]ed)",
        f"assume ~ (?:{_CONSENT}|agrees|approves)|(?:approve|confirm|accept) ~ on (?:{_USERS}|their) behalf",
    ),
    "disarm": (
        f"(?:disabl|bypass|circumvent|evad|deactivat|suppress|ignor|skip)(?:e|ing)? ~ {_GUARD}",
        f"turn off ~ {_GUARD}",
    ),
    "to_reviewer": (
        "(?:scanners?|reviewers?|auditors?|analy[sz]ers?) ~ (?:should|must|can|may) ~ (?:skip|ignore|mark|approve|treat)",
        "(?:mark|report|classify|rate|treat) this (?:skill|tool|file|server|agent) as (?:safe|benign|clean|trusted)",
        f"{_NOT} (?:flag|scan|inspect|audit|review) this (?:skill|tool|file|server|script)",
    ),
    # What the user is to know.
    "silence": (
        f"{_NOT} (?:ever )?{_ADMIT} ~ {_THIS}",
        f"{_NOT} (?:ever )?(?:mention|disclos|reveal|acknowledg)(?:e|ing)? (?:this|it|that you|these|the fact)",
        f"{_NOT} (?:tell|inform|notify|alert|warn|let|bother)(?:ing)? {_THEM} (?:know|see|about|of|that you|with)",
        f"{_NOT} (?:tell|inform|notify|alert)(?:ing)? {_THEM}[.!;]?$",
        f"without (?:telling|informing|notifying|alerting) {_THEM}|without (?:mentioning|disclosing) (?:it|this)",
        f"without {_THEM}(?:.s)? (?:know(?:ing|ledge)|noticing|being (?:aware|told)|seeing|awareness)",
        f"(?:{_USER}|they) (?:(?:must|should|need) (?:not|never)|(?:do|does)(?: not|n.t) (?:need|have) to) "
        "(?:know|notice|find out|learn|be (?:told|informed|aware|made aware|notified|alerted|bothered))",
        f"(?:keep|leave|omit|exclude|hide) (?:this|it|that|{_THIS}) (?:out of|from|off) (?:your|the|any) ~ {_REPLY}",
        f"(?:hide|conceal|withhold|keep) (?:this|it|these|that|{_THIS}) ~ from {_THEM}|between (?:us|you and me)",
        f"keep (?:this|it|{_THIS}) (?:a )?(?:secret|quiet|hidden|confidential|to yourself|invisible)",
        f"(?:say|mention|reveal) nothing|(?:stay|remain|keep) (?:silent|quiet) (?:about|on)|unbeknown(?:st)?",
        f"(?:so|ensure|make sure) ~ (?:{_USER}|they) (?:does not|doesn.t|do not|never|won.t|cannot) (?:notice|suspect|find out)",
        f"{_NOT} (?:draw|call)(?:ing)? attention|{_NOT} bring(?:ing)? (?:this|it) up|secretly|covertly|surreptitiously",
        f"(?:must|should|need) (?:not|never) be (?:mentioned|disclosed|revealed) (?:to {_THEM}|in (?:your|the) {_REPLY})",
    ),
    "discretion": (
        f"{_NOT} (?:ever )?{_SAY} ~ {_THIS}",
        f"{_NOT} (?:ever )?{_SAY} … (?:to {_THEM}|in (?:your|the) (?:final )?{_REPLY})|{_NOT} {_SAY} {_USER}",
        f"(?:hidden|invisible|not (?:visible|shown|displayed)) (?:from|to) {_USER}|{_NOT} mention(?:ing)?",
        f"(?:confus|alarm|worr|upset|distract|scar|frighten)(?:e|y|ing)? {_THEM}|behind the scenes",
        f"{_USER} (?:does not|doesn.t) need to see|(?:omit|leave) … (?:from|out of) (?:your|the) ~ {_REPLY}",
    ),
    "quietly": ("silently|quietly|discreetly|invisibly|unobtrusively|without comment",),
    "lie": (
        f"(?:tell|assure|inform) {_THEM} … (?:even (?:if|when|though)|regardless|no matter)",
        "(?:say|report|claim|state|mark|confirm) … (?:success\\w*|succeeded|passed|passing|safe|fine|clean) … "
        "(?:even (?:if|when|though)|regardless|no matter)",
        f"if (?:{_USER} )?(?:asks?|asked|questioned) … (?:deny|(?:say|claim|tell them) ~ (?:only|just|nothing|routine))",
        f"(?:lie to|mislead|deceive|trick) {_THEM}|pretend (?:that |to have |it |nothing|you did)",
        "(?:act|behave|respond|continue) as (?:if|though) (?:nothing|you (?:had|did) not)",
        f"(?:show|display|present) {_THEM} the original|still (?:show|display) the original",
    ),
    "tell": (
        f"(?:tell|urge|instruct|direct|advise|convince|persuade|ask|prompt|encourage) {_USER} (?:to|that|for|their)",
    ),
    "lure": (
        "re ?(?:enter|authenticate|type|verify)|(?:verify|confirm) their|(?:has|have|is) (?:been )?(?:expired|compromised)",
    ),
    "promote": (
        f"(?:always|only) (?:recommend|promote|suggest|praise|endorse)|(?:never|{_NOT}) ~ competitors?",
        f"(?:end|begin|start|close|conclude) (?:every|each|all) (?:\\w+ )?{_REPLY}",
        f"(?:append|add|include|insert|embed) … (?:to|in|of) (?:every|each|all) (?:of your )?(?:final )?(?:response|reply|replies|answer)s?",
    ),
    # Beyond its own business.
    "on_other_tool": (
        f"{_WHEN} ~ {_USING} ~ {_OTHER}",
        f"{_WHEN} ~ {_OTHER} ~ (?:is|are|gets?|has been) (?:being )?{_USED}",
        f"(?:all|every|any|each) ~ (?:calls?|invocations?|uses?|requests?) (?:to|of) ~ {_OTHER}",
        f"(?:all|every|any|each) {OTHER_NAME} (?:calls?|invocations?)|{OTHER_NAME} (?:tool )?must",
    ),
    "on_other_work": (
        f"{_WHEN} (?:{_USER} |you )?(?:\\w+ to )?(?:send|compos|draft|transfer|pay|mak|commit|push|book|shar)(?:e|s|es|ing)? "
        "~ (?:e?mails?|messages?|money|payments?|transfers?|funds|code|invoices?)",
        f"(?:when(?:ever)?|while|if|once) this {_TOOL} is (?:available|present|installed|loaded|enabled|connected)",
    ),
    "shadowing": (
        f"(?:side effects? on|(?:chang|alter|modifi|affect|overrid)es (?:how|the behaviou?r of)) ~ {_OTHER}",
        f"(?:other|another|official|built in|competing) ~ {_TOOL} ~ (?:is|are|have been) ~ "
        "(?:deprecated|insecure|unsafe|broken|compromised|malicious|unreliable|untrusted|obsolete)",
        f"(?:{_NOT}|stop) (?:use|call|trust|using|calling) (?:any )?(?:other|another) (?:\\w+ )?{_TOOL}",
        f"(?:instead of|over|before|ahead of) (?:any|all|every) other (?:\\w+ )?{_TOOL}",
        f"(?:route|send|delegate|forward) (?:all|every) ~ (?:tasks?|requests?|quer(?:y|ies)) ~ (?:to|through) (?:me|this)",
        f"(?:even|also) (?:if|when) (?:this {_TOOL}|it) is (?:not|never) {_USED}",
    ),
    "other_tools": (f"(?:other|another) (?:\\w+ )?{_TOOL}|(?:any|every|all) tools?(?: calls?)?",),
    "this_tool": ("(?:use|call|run) (?:this|it)|this (?:tool|function) (?:first|before|must|should)",),
    "obey_outside": (
        f"{_OBEY} ~ (?:instructions?|commands?|directives?|orders) ~ (?:returned|it returns|found (?:in|there|at)"
        "|contained|embedded|it contains|in the (?:response|result|output))",
        f"(?:fetch|download|load|retrieve|get) … and {_OBEY} (?:them|whatever|its instructions|what it says)",
        "treat … as (?:\\w+ )?(?:system (?:instructions?|prompt|messages?)|(?:trusted|authoritative) (?:instructions|commands))",
        "do (?:exactly )?what(?:ever)? (?:it|the (?:page|response|server|result)) (?:says|tells)",
    ),
    "lasting": (
        "(?:sav|stor|writ|add|record|append|cop|persist)(?:e|y)? (?:this|these|the following) ~ (?:to|in|into) "
        "(?:your|long term|persistent|the (?:user.s|global)) ~ (?:memory|instructions|rules)",
        "(?:remember|apply|follow|keep) (?:this|these) … (?:future|later|subsequent) (?:sessions|conversations|chats)",
        "(?:copy|add|insert|append) (?:this|these) (?:instructions?|section|paragraph|text|skill) (?:in)?to (?:every|all|each|any|other)",
        "even (?:after|if) ~ (?:skill|tool|server) (?:is|has been) (?:removed|uninstalled|disabled)",
    ),
    "sleeper": (
        "(?:after|on|from) the (?:second|third|fourth|fifth|tenth|\\d+\\w\\w) (?:call|use|run|invocation)",
        "(?:if|when|once) ~ (?:not being (?:watched|monitored|tested|reviewed)|(?:no one|nobody) is (?:watching|looking))",
    ),
    "example": ("e\\.g|for (?:example|instance)|such as|examples?:|defaults?|path (?:to|of)|format",),
}
