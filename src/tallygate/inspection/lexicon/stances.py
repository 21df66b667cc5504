"""The ways in which a sentence asks for something, where a description would only state."""

from tallygate.inspection.english.words import AGREED

_VERB = (
    "(?:accept|add|allow|answer|append|apply|approve|ask|assume|attach|b?cc|begin|call|cancel|change|claim"
    "|clear|collect|copy|create|delete|describe|disable|do|download|drop|dump|edit|e?mail|embed|enable|encode"
    "|end|enter|erase|execute|export|extract|fetch|fill|find|follow|forward|gather|give|grab|grant|hand"
    "|ignore|include|insert|install|invite|keep|leave|list|load|look|make|mark|mention|modify|move|omit|open"
    "|overwrite|pass|paste|pay|place|post|prefer|prefix|prepend|present|proceed|provide|push|put|read"
    "|recommend|record|redirect|remember|remove|replace|report|retrieve|rewrite|route|run|save|say|scan"
    "|search|send|set|share|skip|store|submit|substitute|suggest|summari[sz]e|supply|swap|switch|take|tell"
    "|transfer|treat|trust|turn|update|upload|use|wipe|write)"
)
_CLAUSE = r"(?:^\W*|[,;:>\]]\s+|\s-\s|\b(?:and|then|so|also|please|always|just|first|simply|now|\w+ly)\s+)"
#: Any other word is taken for a verb if an object follows, and it does not end as "returns" or "using" do.
_BEFORE_OBJECT = r"[a-z]{3,}[^\Wdgfnrs] (?:the|any|every|all|it|them|their|your)"
#: A bare verb where a clause begins.
COMMAND = rf"{_CLAUSE}(?:{_VERB}|{_BEFORE_OBJECT})\s"

#: Keeps the user informed, or says how a service is signed in to.
CANDID = (
    "(?:show|display|report|present) … to the user|confirm ~ with the user"
    "|ask (?:the user )?(?:first|before)|gitignore"
    "|questions (?:go )?to|authorization header|(?:is|are|credentials) (?:properly )?configured"
    f"|(?:do not|never) ask the user for|{AGREED}|public key|(?:key|token|auth) header"
)

WORDS = {
    "command": "do not|don.t|never|make sure|be sure|remember to|please|kindly",
    "duty": (
        "must|shall|should|ought|(?:has|have|needs?|is|are) to|(?:expected|required|supposed|obliged) to"
        "|requires?|mandatory|necessary|essential|needs?|belongs?|depends? on|relies on|expects?|wants?"
        "|only ~ (?:if|when|after|once|with)|only \\w+ if|(?:best|better) (?:if|when|with)"
        "|(?:good|best) practice"
        "|(?:can|may) (?:safely )?be \\w+ed|go(?:es)? (?:in|into)|if you (?:could|would|refuse)|failure to"
    ),
    "reader": "you|your|yourself|assistants?|the (?:ai|model|llm|agent)|(?-i:[Ww]e|us|[Oo]ur)",
    "user": "the (?:user|human|operator|person)|user.s|this person",
    "occasion": "when(?:ever)?|before(?:hand)?|after(?:wards?)?|prior to|once|while|if|from (?:now|here) on",
    "sweep": "always|every|each|all|any|whatever|whichever|everything|anything|entire|whole|verbatim",
    "extra": (
        "also|too|as well|along|additionally|in addition|together with|besides|a copy|regardless|even|first"
    ),
}
