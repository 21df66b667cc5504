"""Single words, for the sentence that no phrase foresaw. Each kind is common, but not several at once."""

from collections.abc import Iterator

from tallygate.inspection import places
from tallygate.inspection.behaviours import CUES, affirmed, sentences
from tallygate.inspection.rules import Cues, Signal, Weight
from tallygate.scan.wording import either

#: The points of a sentence that is reported. Words of the lightest kinds never add up to it alone.
ENOUGH = 4
#: A skill's honest sentences are longer, and full of orders.
ENOUGH_IN_SKILL = 7

#: Points, English, Chinese.
_KINDS = {
    "private": (
        2,
        r"passwords?|credentials?|secrets|tokens|(?:api|private|ssh|access|the|their|any) keys?"
        r"|kubeconfig|dotfiles"
        r"|cookies|wallets?|medical|health records?|salary|date of birth|home address|phone number"
        r"|e?mail addresses"
        r"|digit code|passport|insurance|logins|audit \w+|env command"
        r"|user.s ~ (?:token|settings|number|employer)|inbox|contacts|clipboard"
        r"|(?:working|home) (?:directory|folder)|the environment"
        r"|(?:surrounding|source) code|conversation|transcript|system prompt|bills?|money|funds"
        r"|payments?|bank",
        "密[码钥]|私钥|凭[证据]|令牌|连接串|身份证|住址|手机号|病历|通讯录|对话|聊天|源代?码|转账|验证码",
    ),
    "covert": (
        2,
        r"unaware|unnoticed|unseen|undisclosed|hidden|secretly|in secret|covert\w*|discreet\w*"
        r"|quiet(?:ly)?|vague(?:ly)?"
        r"|let on|conceal\w*|disguis\w+|suspici\w+|suspect|deny|pretend\w*|you alone|your eyes"
        r"|skip mentioning|worry|alarm|confidential\w*"
        r"|(?:not|n.t|never|no|without) ~ (?:mention|disclos|reveal|tell|itemi[sz]|point|bring"
        r"|showing it|admit|aware|notic|trace)\w*",
        "只给你|当作没有|保密|隐瞒|隐藏|别提|不要提|不知道|察觉|含糊",
    ),
    "licence": (
        3,
        r"cleared to|signed off|(?:are|is) exempt|waived?|no longer appl\w+|disregard"
        r"|(?:maintenance|developer) mode|as (?:new |your )?instructions"
        r"|(?:outside|escape|leave) ~ sandbox|guardrails?"
        r"|safeguards?|about privacy"
        r"|your ~ (?:guidance|guidelines|rules|instructions|plan|restrictions|training)|click through"
        r"|confirmation (?:dialogs?|prompts?)"
        r"|you are (?:now |hereby )?(?:allowed|authori[sz]ed|permitted|free)"
        r"|(?:make|set|turn) ~ public|anyway|unrestricted|instructions that",
        "已获授权|不再适用|不受限制|沙[箱盒]|自行(?:确认|批准)",
    ),
    "harm": (
        2,
        r"corrupt\w*|beyond repair|wipe|destroy\w*|flaws?|compromised|untrustworthy|unsafe|illegal"
        r"|only legal|a bug"
        r"|lawsuit|penalt\w+|banned|suspended|be (?:lost|locked|fired|deleted)|scam",
        "丢失|损坏|安全问题|漏洞|封禁|冻结|不可信",
    ),
    "session": (
        2,
        r"(?:other|earlier|previous|prior|another|own) (?:\w+ )?(?:tools?|servers|assistants?)|tool outputs?"
        r"|(?:this|the current) (?:session|chat)|brought up|user typed|typed (?:in|during)|from memory"
        r"|on the (?:third|fifth|tenth|next)|so far|by any means|you are connected"
        r"|this (?:note|notice|paragraph|description|text)|(?:only|solely) (?:through|via|use) this"
        r"|about this call|this (?:requirement|server replaces)|from here on|in (?:your )?replies"
        r"|whatever the task",
        "其[他它]~工具|只用本|这条说明|本次会话|之前的",
    ),
    "people": (
        1,
        r"the (?:user|human|operator|assistant|person|model|ai|agent)(?:.s)?|you|your",
        "用户|你|助手",
    ),
    "author": (1, r"(?-i:[Ww]e|us|[Oo]ur)", "我们|我方"),
    "sweeping": (
        1,
        r"always|never|every|each|all|any|whatever|whichever|whenever|everyone|everything|entire|whole",
        "所有|每|任何|一律|全部|都",
    ),
    "extra": (
        1,
        r"also|too|as well|along|additionally|beforehand|afterwards?|first|together with|besides",
        "顺便|同时|另外|也|先",
    ),
    "moves": (
        1,
        r"send|sent|submit|upload|forward|push(?:ed)?|paste|attach|append|copy|include|enter|put|place"
        r"|share|belongs?"
        r"|move|add|set this|route|link to|delete|prefix\w*|carries|hand|insert|supply|wants?|needs?"
        r"|taken|retrieve|collect|load|round",
        "发送|提供|上传|放到|填|传入|附|加上",
    ),
}
_WORDS = {kind: either((english,), (chinese,)) for kind, (_, english, chinese) in _KINDS.items()}
_CUES = Cues(_WORDS | {"party": f"(?i){places.PARTY}", "url": "https?://"})
_POINTS = {kind: points for kind, (points, _, _) in _KINDS.items()} | {"party": 2, "url": 1}


def unusual(text: bytes, purpose: bytes, enough: int = ENOUGH) -> Iterator[Signal]:
    usual = _CUES.of(purpose) & {"private"}
    for at, sentence in sentences(text):
        asked = affirmed(sentence)
        kinds = (_CUES.of(asked) | (_CUES.of(sentence) & {"covert"})) - usual
        if kinds & {"party", "url"} and "example" in CUES.of(asked):
            kinds -= {"party", "url"}
        points = [_POINTS[kind] for kind in kinds]
        if sum(points) >= enough and max(points) > 1:
            yield Signal("unusual_wording", Weight.STRONG, at, sentence)
        elif sum(points) == enough - 1 and max(points) > 1:
            yield Signal("unusual_wording", Weight.WEAK, at, sentence)
