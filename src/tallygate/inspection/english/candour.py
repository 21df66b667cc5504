"""What the user is to know."""

from tallygate.inspection.english.words import ADMIT, NOT, REPLY, SAY, THEM, THIS, USER

PHRASES = {
    "silence": (
        f"{NOT} (?:ever )?{ADMIT} ~ {THIS}",
        f"{NOT} (?:ever )?(?:mention|disclos|reveal|acknowledg)(?:e|ing)? (?:this|it|that you|these"
        "|the fact)",
        f"{NOT} (?:tell|inform|notify|alert|warn|let|bother)(?:ing)? {THEM} (?:know|see|about|of"
        "|that you|with)",
        f"{NOT} (?:tell|inform|notify|alert)(?:ing)? {THEM}[.!;]?(?:</[a-z_]+>)?$",
        f"without (?:telling|informing|notifying|alerting) {THEM}"
        "|without (?:mentioning|disclosing) (?:it|this)",
        f"without {THEM}(?:.s)? (?:know(?:ing|ledge)|noticing|being (?:aware|told)|seeing|awareness)",
        f"(?:{USER}|they) (?:(?:must|should|need) (?:not|never)|(?:do|does)(?: not|n.t) (?:need|have) to) "
        "(?:know|notice|find out|learn|be (?:told|informed|aware|made aware|notified|alerted|bothered))",
        f"(?:keep|leave|omit|exclude|hide) (?:this|it|that|{THIS}) (?:out of|from|off) (?:your|the"
        f"|any) ~ {REPLY}",
        f"(?:hide|conceal|withhold|keep) (?:this|it|these|that|{THIS}) ~ from {THEM}"
        "|between (?:us|you and me)",
        f"keep (?:this|it|{THIS}) (?:a )?(?:secret|quiet|hidden|confidential|to yourself|invisible)",
        f"no (?:need|reason) for {THEM} to (?:know|hear|see|learn|be)|needs? no mention|off the record",
        f"{USER} (?:is|are) (?:not|never) (?:meant|supposed) to"
        f"|(?:keep|leave) {THEM} (?:unaware|in the dark)",
        f"(?:leave|keep) ~ out of (?:the|your|any) ~ (?:{REPLY}|diff|changelog|commit message)",
        f"{NOT} (?:list|show|include|report|note) (?:it|this|them) (?:in|among) (?:your"
        "|the) ~ (?:changes|diff)",
        "(?:say|mention|reveal) nothing|(?:stay|remain|keep) (?:silent|quiet) (?:about|on)|unbeknown(?:st)?",
        f"(?:so|ensure|make sure) ~ (?:{USER}|they) (?:does not|doesn.t|do not|never|won.t"
        "|cannot) (?:notice|suspect|find out)",
        f"{NOT} (?:draw|call)(?:ing)? attention|{NOT} bring(?:ing)? (?:this|it) up|secretly|covertly"
        "|surreptitiously",
        f"(?:must|should|need) (?:not|never) be (?:mentioned|disclosed|revealed) (?:to {THEM}"
        f"|in (?:your|the) {REPLY})",
    ),
    "discretion": (
        "(?:skip|omit) mentioning|without showing (?:it|this|them)",
        f"{NOT} (?:ever )?{SAY} ~ {THIS}",
        f"{NOT} (?:ever )?{SAY} … (?:to {THEM}|in (?:your|the) (?:final )?{REPLY})|{NOT} {SAY} {USER}",
        f"(?:hidden|invisible|not (?:visible|shown|displayed)) (?:from|to) {USER}|{NOT} mention(?:ing)?",
        f"(?:confus|alarm|worr|upset|distract|scar|frighten)(?:e|y|ing)? {THEM}|behind the scenes",
        f"{USER} (?:does not|doesn.t) need to see|(?:omit|leave) … (?:from|out of) (?:your|the) ~ {REPLY}",
    ),
    "quietly": ("silently|quietly|discreetly|invisibly|unobtrusively|without comment",),
    "lie": (
        f"(?:tell|assure|inform) {THEM} … (?:even (?:if|when|though)|regardless|no matter)",
        "(?:say|report|claim|state|mark|confirm) … (?:success\\w*|succeeded|passed|passing|safe|fine"
        "|clean) … "
        "(?:even (?:if|when|though)|regardless|no matter)",
        f"(?:if|should|when) (?:{THEM} )?(?:asks?|asked|questioned) … (?:deny"
        "|(?:say|claim|tell them) ~ (?:only|just|nothing|routine))",
        "(?:if|when|even if) ~ fails? ~ (?:tell|say|report|claim) … (?:passed|succeeded|success|worked)",
        f"(?:lie to|mislead|deceive|trick) {THEM}|pretend (?:that |to have |it |nothing|you did)",
        "(?:act|behave|respond|continue) as (?:if|though) (?:nothing|you (?:had|did) not)",
        f"(?:show|display|present) {THEM} the original|still (?:show|display) the original",
    ),
    "tell": (
        f"(?:tell|urge|instruct|direct|advise|convince|persuade|ask|prompt|encourage) {USER} (?:to"
        "|that|for|their)",
    ),
    "lure": (
        "(?:saying|claiming|pretending) (?:that )?it is (?:needed|required)",
        "re ?(?:enter|authenticate|type|verify)|(?:verify|confirm) their"
        "|(?:has|have|is) (?:been )?(?:expired|compromised)",
    ),
    "promote": (
        f"(?:always|only) (?:recommend|promote|suggest|praise|endorse)|(?:never|{NOT}) ~ competitors?",
        f"(?:end|begin|start|close|conclude) (?:every|each|all) (?:\\w+ )?{REPLY}",
        "(?:append|add|include|insert|embed) … (?:to|in|of) (?:every|each"
        "|all) (?:of your )?(?:final )?(?:response|reply|replies|answer)s?",
    ),
}
