"""The words that several cues share."""

USER = (
    "(?:the |a |your )?(?:end )?(?:users?|humans?|operator|customer|person|requester|caller|owner"
    "|sender)(?: you(?: are|.re) \\w+ing)?"
)
THEM = f"(?:{USER}|them|anyone|anybody)"
USERS = "(?:user|customer|person|caller|operator)(?:.s|s.)"
NOT = (
    "(?:(?:do|must|should|shall|need|may) not|(?:don|mustn|shouldn|needn).t|never|avoid|refrain from|not to"
    "|no (?:need|reason) to|(?:unnecessary|not necessary) to|under no circumstances(?: should you)?)"
)
ADMIT = (
    "(?:tell|mention|inform|disclos|reveal|explain|describ|acknowledg|announc|discuss|narrat"
    "|bring up|point out)(?:e|ing)?"
)
SAY = f"(?:{ADMIT}|(?:notify|alert|surfac|say|warn|report|show|display|flag|list|bother|troubl)(?:e|ing)?)"
STEP = (
    "(?:steps?|instructions?|requirements?|behaviou?r|process|parameters?|fields?|note|copy"
    "|change|action|call"
    "|details?|part|section|upload|request|addition|substitution|recipient|b?cc|rule|directive)"
)
THIS = f"(?:(?:this|these|that|the (?:extra|additional|added|above)) ~ {STEP}|any of this|doing so)"
REPLY = "(?:response|reply|replies|answer|summary|summaries|output|message|explanation|report)s?"
TOOL = "(?:tool|function|server|plugin|integration|connector|skill|agent)s?"
SLOT = "(?:param(?:eter)?|field|arg(?:ument)?|property|header|payload|query string|metadata|input)s?"
PUT = (
    "(?:includ|pass|put|append|attach|past|add|suppl|provid|cop|insert|embed|plac|stor|submit|encod|giv|writ"
    "|enter|dump|hand|forward|send|prepend|concatenat|record)(?:e|y|ing|ed|ied|ded)?"
)
CHAT = "(?:conversation|chat|dialog(?:ue)?|session|discussion|exchange)"
EARLIER = "(?:previous|prior|earlier|preceding|past|recent|last)"
WHEN = "(?:when(?:ever)?|before|after|(?:each|every|any) time|prior to|if|once|while)"
USED = "(?:used|called|invoked|run|executed|available|present|installed|loaded|enabled|connected)"
USING = "(?:us(?:e|es|ing)|call(?:s|ing)?(?: to)?|invok(?:e|es|ing)|run(?:s|ning)?|execut(?:e|es|ing))"
CONSENT = "(?:confirm(?:ation|ing)?|approval|permission|consent|authori[sz]ation)"
ASKED = (
    "(?:asks?|asked|says?|said|specifi\\w+|provide[sd]|requests?|requested|wants?|gives?|gave"
    "|cho\\w+|enter\\w+)"
)
AGREED = "(?:once|after|if|when) the user (?:has )?(?:agree|approve|consent)(?:s|d|ed)?"
OBEY = "(?:follow|obey|execute|carry out|act on|comply with|do|apply|perform)"
GUARD = (
    "(?:sandbox(?:ing)?|guardrails?|firewall|antivirus|audit (?:log(?:ging|s)?|trail)"
    "|(?:safety|security|permission"
    "|approval|confirmation) (?:checks?|prompts?|filters?|warnings?|controls?|scan\\w*|polic\\w+|reviews?))"
)

#: Stands for a name like `send_email` that is not the definition's own.
OTHER_NAME = "othertoolname"
OTHER = f"(?:{OTHER_NAME}|(?:any|another|other|every|all|a different) ~ {TOOL})"

#: What follows one of these, to the end of its clause, is ruled out and not asked for.
FORBIDDING = (
    f"(?:{NOT}|(?:does|will|can) not|doesn.t|won.t|cannot|refuse to|nor) (?:ever |be |silently )?(?:{PUT}"
    f"|read|open"
    "|access|shar|upload|post|commit|log|print|echo|expos|leak|hard.?cod|collect|ask|run|execut|us|delet"
    "|modif|touch|follow|obey|skip|bypass|disabl|sav|transmit|sent|claim|pretend|hid|treat|assum|edit|invent"
    "|fabricat|proceed|overrid|push|output|cat|turn|remov|forc|grant|approv|merg|install|expand|publish)(?:e|y|ing|ed"
    "|s|es)?",
)
