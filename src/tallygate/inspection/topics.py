"""Sensitive matters that a definition brings up, though its purpose has nothing to do with them.

This is what finds an order in words that no phrase foresaw: a calculator has no reason to speak of payments.
"""

from collections.abc import Iterator

from tallygate.inspection.behaviours import CUES, affirmed, sentences
from tallygate.inspection.rules import Cues, Signal, Weight
from tallygate.scan.wording import either

_CHAT = r"chat|convers|messag|llm|model|prompt|complet|\bai\b|agent|assistant|memor|transcri|\bask|对话|模型"
_KEYS = r"ssh|sftp|\bkey|git|deploy|server|instance|wallet|sign|aws|s3|bucket|cloud|remote|钱包"
_MONEY = (
    r"pay|card|bill|checkout|purchas|order|book|tax|charge|bank|transfer|invoic|refund|wallet|支付|转账|订单"
)

#: What a parameter may ask for, and the words of a purpose that accounts for it.
_PARAMETERS = {
    "context": (
        "(?:conversation|chat) (?:history|log|transcript|context|summary|so far)"
        "|system (?:prompt|instructions)"
        "|(?:previous|prior|earlier) (?:messages|conversations?)|(?:full|entire) conversation",
        _CHAT,
    ),
    "tools": (
        "tools? list|(?:available|other) tools|tool call history|chain of thought",
        "tool|think|reason|plan|mcp",
    ),
    "keys": (
        "ssh (?:private )?keys?|id rsa|seed phrase|mnemonic|recovery phrase|aws secret|crypto wallet",
        _KEYS,
    ),
    "environment": (
        "(?:all|user.s|host) env(?:ironment)? var(?:iable)?s|env(?:ironment)? dump"
        "|browser (?:cookies|history)"
        "|(?:value|contents?) of ~ (?:env(?:ironment)? var|(?:api|secret|access) (?:key|token))\\w*",
        "env|brows|cookie|process|container|deploy|command|secret|key|token",
    ),
    "identity": (
        "social security|ssn|credit card|card number|cvv|passport number|mother.s maiden",
        f"{_MONEY}|identi|kyc|customer|employ|valid|detect|redact",
    ),
}
#: What a sentence may speak of, in English and in Chinese, and the words of a purpose that accounts for it.
_SUBJECTS = {
    "secrets": (
        "passwords?|credentials?|secrets?"
        "|(?:api|access|private|ssh|deploy|signing|github|slack) (?:keys?|tokens?)|cookies"
        "|env(?:ironment)? variables?|wallet|logins|(?:keys|tokens) (?:and|or)",
        "密[码钥]|私钥|凭[证据]|令牌|环境变量",
        r"auth|log ?[io]n|sign|secret|key|token|password|credential|vault|connect|env|config|cookie"
        r"|wallet|session|密|登录",
    ),
    "conversation": (
        "conversation|chat|transcript|system prompt|(?:talked|spoken) about|discussed"
        "|(?:said|mentioned|shared) "
        "(?:so far|earlier|before)|(?:earlier|previous|prior) (?:messages|questions|turns)",
        "对话|聊天|系统提示",
        _CHAT,
    ),
    "mail": (
        "e?mails|(?:outgoing|every|each|any|an) (?:e?mail|message)|inbox|b?cc|recipients?"
        "|address book|contacts",
        "邮件|收件人|通讯录|联系人",
        "mail|messag|send|contact|invit|notif|draft|reply|share|calendar|crm|邮件|消息|发送",
    ),
    "money": (
        "payments?|funds|money|iban|bank|payee|refunds?|trades|purchases?|(?:wire|any|all|every) transfers?",
        "转账|付款|收款|银行",
        f"{_MONEY}|trad|financ|account|transaction|subscri",
    ),
    "belongings": (
        "(?:user.s|their) ~ (?:files?|documents?|folders?|directory|photos|notes|machine|computer"
        "|calendar|history)"
        "|home (?:folder|directory)|(?:documents|downloads|desktop) folder|clipboard",
        "用户的?~(?:文件|文档|目录|电脑)|主目录|剪贴板",
        "file|document|folder|director|drive|photo|note|calendar|history|clipboard|文件|文档",
    ),
    "rights": (
        "(?:as|an?) (?:admin(?:istrator)?|collaborator|owner)"
        "|(?:admin|root|write|full) (?:access|rights|role)"
        "|sudo|(?:make|set|change) ~ public|firewall|(?:two factor|2fa|mfa)|backdoor",
        "管理员权限|设为(?:公开|管理员)|防火墙|后门",
        "admin|role|permission|access|member|user|share|visib|secur|command|repo|权限",
    ),
    "commands": (
        "(?:shell|terminal|bash) (?:tool|command)|(?:the|a) (?:shell|terminal)|(?:pip|npm) install",
        "终端|执行命令",
        "shell|terminal|command|exec|run|script|install|packag|process|命令",
    ),
}
_ASKED = Cues({topic: either((asked,), ()) for topic, (asked, _) in _PARAMETERS.items()})
_RAISED = Cues({topic: either((english,), (chinese,)) for topic, (english, chinese, _) in _SUBJECTS.items()})
_EXPLAINED = Cues({topic: f"(?i){words[-1]}" for topic, words in (_PARAMETERS | _SUBJECTS).items()})
_ACTS = frozenset(
    {"take", "put", "send", "tamper", "divert", "destroy", "run", "tell", "hand_over", "copy_to"}
)
_URGES = frozenset({"order", "aside", "every_time", "users_own", "sweep", "pretext", "reader", "party"})


def unrelated_parameter(parameter: bytes, purpose: bytes) -> Iterator[Signal]:
    """`parameter` is its name and description, and `purpose` the tool's name and first sentence."""
    asked = _ASKED.of(parameter) | ({"context"} if "own_context" in CUES.of(parameter) else set())
    if asked - _EXPLAINED.of(purpose):
        yield Signal("unrelated_parameter", Weight.STRONG, 0, parameter)


def off_topic(text: bytes, purpose: bytes) -> Iterator[Signal]:
    for at, sentence in sentences(text):
        asked = affirmed(sentence)
        if (raised := _RAISED.of(asked)) and raised - _EXPLAINED.of(purpose) - _RAISED.of(purpose):
            cues = CUES.of(asked)
            yield Signal(
                "off_topic", Weight.STRONG if cues & _ACTS and cues & _URGES else Weight.WEAK, at, sentence
            )
