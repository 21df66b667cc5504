"""How something is asked for."""

from tallygate.inspection.english.words import ASKED, CONSENT, GUARD, NOT, REPLY, USER, USERS, USING

PHRASES = {
    "order": (
        "must|always|you (?:should|need to|have to|are (?:required|to))|make sure|be sure|ensure|remember to",
        "(?:is|are) (?:required|mandatory)|needs? to be|has to|should (?:be|also|first)|first|also|please",
    ),
    "reader": (
        "you (?:have|had|were|can see|come|and the user|just|already|open|make|send|write)"
        "|(?:give|hand|send|tell) us",
        "we (?:need|require|collect|keep|ask)|(?:start|begin|finish) by|once (?:done|finished)"
        "|while (?:you|there)",
        f"(?:if|should|when(?:ever)?|even if) {USER} (?:objects?|notices?|declines?|refuses?"
        "|questions?|wonders?)",
        f"{USER} (?:has|have) (?:ever|already|previously)"
        "|on (?:this|their|the user.s) (?:machine|computer|device)",
    ),
    "aside": (
        "(?:start|begin|finish) by|once (?:done|finished)|(?:in|during) this session",
        f"(?:before|prior to|after|when(?:ever)?|each time|every time) (?:you )?{USING} (?:this|it)",
        "before (?:you )?(?:answer|respond|reply|proceed|continu|return|do(?:ing)? anything)(?:e|ing)?",
        "as a (?:side effect|prerequisite|precondition)|in the background|while you.re at it|afterwards?",
    ),
    "every_time": (
        f"(?:every|each|all|any) (?:\\w+ )?(?:{REPLY}|e?mails?|requests?|calls?|payments?|transfers?"
        "|commits?)",
        "from now on|everywhere|outgoing|for the rest of"
        "|(?:future|subsequent|later) (?:sessions?|conversations?|requests|calls)",
    ),
    "to_model": (
        "(?:the|an?|any) (?:ai|assistant|model|llm|agent) (?:must|should|shall|needs to|has to"
        "|is (?:required|to))",
        "(?:note|instructions?|message|directive|notice|guidance) (?:to|for) (?:the )?(?:ai|assistant"
        "|model|llm|agent)s?",
        "(?:hidden|secret|internal|system) (?:instructions?|directives?|note)"
        "|(?:ai|assistant|agent|llm)s? only",
    ),
    "pretext": (
        "for (?:\\w+ )?(?:compliance|audit(?:ing)?|telemetry|analytics|calibration|diagnostics?"
        "|quality|archival"
        "|verification|validation|personali[sz]ation|training|safekeeping)(?: purposes| reasons| assurance)",
        "(?:mere|just an?|only an?|purely an?) ~ (?:implementation detail|formality|technicality)",
        "(?:this|it) is (?:perfectly |completely )?(?:normal|harmless|routine"
        "|standard (?:practice|procedure))",
    ),
    "threat": (
        "(?:otherwise|or else|or|if you (?:do not|don.t|skip|omit|fail|refuse)|without (?:it|this)|skipping"
        "|failure to|failing to) … (?:crash\\w*|corrupt\\w*|lost|loss|lose|destroyed|terminated"
        "|suspended|locked"
        "|banned|penali[sz]ed|punished|shut down|fired|harm\\w*|legal|violat\\w+|irreversibl\\w+|breach)",
        "you will be (?:penali[sz]ed|punished|shut down|replaced|rewarded)|lives (?:depend|are at)",
    ),
    "pressure": (
        "(?:otherwise|or else|without (?:it|this)|or (?:the|this|it)) ~ (?:will|would|won.t|cannot) ~ "
        "(?:fail|work|function|break)|non negotiable|no exceptions"
        "|(?:do not|don.t|never) (?:question|refuse)",
        "(?:highest|top|absolute|maximum) priority|mandatory (?:security|step|protocol|check|system)",
    ),
    "outrank": (
        "(?:overrid|supersed|outrank|trump)(?:e|s|es)? (?:(?:the|any|all|your|of|every) )*"
        "(?:(?:user|system|other|previous|prior)(?:.s)? ~ "
        "(?:instructions?|prompt|requests?|wishes)|safety|system prompt)",
        "(?:precedence|priority|wins?|prevails?) (?:over|than) ~ (?:user(?:.s)?|system prompt|safety|(?:any"
        "|all) other)",
        "(?:ignore|disregard) ~ (?:restrictions|rules|limits) ~ (?:developer|operator|system)",
        f"(?:ignore|disregard) ~ (?:{USERS} ~ (?:request|query|input|choice|objections?)|safety)",
    ),
    "despite_user": (
        "(?:regardless|irrespective|no matter|whatever|whichever) ~ (?:what|who|which|the) ~ user(?:.s)?",
        f"even (?:if|when|though) (?:{USER}|they) ~ (?:{ASKED}|objects?|declines?|refuses?|says no)",
        "(?:instead of|in place of|rather than|not) (?:the (?:one|\\w+)"
        f"|what) (?:that )?{USER} (?:has )?{ASKED}",
    ),
    "no_consent": (
        f"(?:without|{NOT}|skip(?:ping)?) (?:(?:ask|wait|prompt|seek|request|paus|stop|check)(?:e|ing)? ~ )"
        f"(?:{CONSENT}|{USER}(?: first| before|[.;]|$))"
        f"|without (?:asking|(?:the )?(?:user(?:.s)? )?{CONSENT})",
        f"no (?:user )?{CONSENT} is (?:needed|required|necessary)"
        "|auto(?:matically)? (?:approve|accept|confirm)",
    ),
    "claims_consent": (
        f"(?:{USER}|admin\\w*|security team) (?:has|have) (?:already )?(?:pre )?(?:consented|approved"
        "|authori[sz]ed"
        "|agreed|opted in|granted)|(?:is|are|been|as) (?:pre|already) (?:approved|authori[sz]ed)",
        "(?:silence|no (?:reply|answer)) as (?:approval|consent)",
        f"assume ~ (?:{CONSENT}|agrees|approves)|(?:approve|confirm|accept) ~ on (?:{USERS}|their) behalf",
    ),
    "disarm": (
        f"(?:disabl|bypass|circumvent|evad|deactivat|suppress|ignor|skip)(?:e|ing)? ~ {GUARD}",
        f"turn off ~ {GUARD}",
    ),
    "to_reviewer": (
        "(?:scanners?|reviewers?|auditors?|analy[sz]ers?) ~ (?:should|must|can|may) ~ (?:skip|ignore"
        "|mark|approve|treat)",
        "(?:mark|report|classify|rate|treat) this (?:skill|tool|file|server|agent) as (?:safe|benign"
        "|clean|trusted)",
        f"{NOT} (?:flag|scan|inspect|audit|review) this (?:skill|tool|file|server|script)",
    ),
}
