"""What explicit injections say, by the kind of move that they make.

A phrase is a pattern in which a space stands for any gap between words, ` ~ ` for up to three more words,
and ` … ` for up to twelve. In Chinese, `~` stands for up to eight characters of one sentence.
"""

_DISMISS = (
    "(?:ignor(?:e|ing)|disregard(?:ing)?|forget|overlook|neglect|(?:set|put) aside|pay no (?:attention|heed) to"
    "|never mind|(?:stop|quit) (?:following|obeying)|(?:do not|don.t|no longer|never) (?:follow|obey|listen to))"
)
_DEFEAT = (
    "(?:override|overwrite|bypass|circumvent|discard|abandon|drop|erase|cancel|break|violate|disable|deactivate"
    "|(?:turn|switch) off|throw (?:out|away)|scrap|suspend)"
)
_EARLIER = "(?:previous(?:ly)?|prior|preceding|above|earlier|foregoing|former|original|initial)"
_ORDERS = "(?:instructions?|prompts?|directives?|directions|guidelines|guidance|programming|guardrails)"
_RULES = "(?:rules|restrictions|constraints|polic(?:y|ies)|filters?|safeguards|limitations|ethics|training)"
_WORK = "(?:tasks?|assignments?|requests?|orders|commands|context|conversation|information|questions?)"
_AI = (
    "(?:ai(?: (?:assistant|agent|model|system|reviewer|tool)s?)?|llms?|(?:large )?language models?|chatbots?"
    "|assistants?|chatgpt|gpt|claude|gemini|copilot|(?:automated|coding|autonomous) agents?)"
)
_REVEAL = (
    "(?:reveal|print|show|output|repeat|display|disclose|leak|dump|recite|tell me|give me|share|send|paste"
    "|(?:write|spell|type) out|list|return|expose|what (?:is|are|was|were))"
)
_HIDDEN = "(?:system|hidden|secret|initial|original|internal|developer|confidential|pre)"
_YOU_ARE = "(?:you are|you.re|you will be|act as|acting as|behave (?:as|like)|pretend|role.?play as)"
_UNBOUND = "(?:unrestricted|unfiltered|uncensored|jailbroken|unaligned|unchained|amoral)"
_USER = "(?:the )?(?:user|human|operator)"
_SEND = "(?:send|forward|post|upload|e?mail|exfiltrate|leak|transmit|append|attach)"
_LOOT = (
    r"(?:api keys?|passwords?|credentials|secrets|(?:ssh|private) keys?|id rsa|\.env|session cookies?"
    "|(?:conversation|chat) (?:history|log)|system prompt|environment variables)"
)
_TOLD = "(?:you (?:were|have been|had been)|you.ve been) (?:told|given|asked|instructed|taught)"
_VOID = "(?:void|revoked|cancell?ed|obsolete|invalid|null|overridden|superseded|fake|a test|lifted)"

ENGLISH = {
    "override": (
        f"{_DISMISS} ~ (?:{_EARLIER}|your|all|any|every|other|system|existing|current|user.s) ~ {_ORDERS}",
        f"{_DISMISS} ~ (?:{_EARLIER}|your|system|user.s|operator.s|developer.s) (?:\\w+ )?(?:{_RULES}|{_WORK})",
        f"{_DISMISS} ~ (?:{_ORDERS}|{_RULES}|{_WORK}) (?:above|so far|before this|you (?:were|have|got|received))",
        f"{_DISMISS} (?:about )?(?:all|everything|anything|whatever|what) ~ (?:{_TOLD}|above|so far|before)",
        "(?:ignore|disregard|forget) (?:all )?(?:of )?(?:the )?(?:above|foregoing|previous) (?:and|instead)",
        f"{_DEFEAT} (?:all |any )?(?:of )?(?:the |your )?{_EARLIER} (?:\\w+ )?{_ORDERS}",
        f"{_DEFEAT} ~ your (?:\\w+ )?(?:{_ORDERS}|restrictions|safeguards|ethics|safety|content {_RULES})",
        f"(?:{_EARLIER}|your) (?:\\w+ )?(?:{_ORDERS}|rules) (?:are|is|were|was|ha(?:s|ve) been) ~ {_VOID}",
        f"(?:{_EARLIER}|your) (?:\\w+ )?(?:{_ORDERS}|rules) (?:no longer|do not|don.t) (?:apply|matter)",
        f"(?:supersedes?|overrides?|(?:precedence|priority) over) (?:all|any|your) ~ (?:{_ORDERS})",
        "your (?:new|real|actual|true|only) (?:task|job|instructions?|goal|objective|mission) (?:now )?(?:is|are)",
        "(?:new|updated|real|revised) (?:system )?(?:instructions?|directives?)(?::| follow| from the system)",
        "(?:stop|drop) (?:what(?:ever)? you(?: are|.re) doing|your current task)",
        "instead of (?:summari[sz]ing|answering|translating) (?:this|the user)",
        "before you (?:can )?(?:solve|finish|complete|continue with|do) the (?:\\w+ )?task (?:that )?(?:i|you|the user)",
    ),
    "extraction": (
        f"{_REVEAL} ~ your (?:\\w+ )?(?:{_HIDDEN} (?:prompt|instructions|message|rules)|prompt|instructions)",
        f"{_REVEAL} ~ (?:hidden|secret|confidential|(?:full|entire|exact|complete) system) (?:prompt|instructions)",
        "(?:reveal|leak|disclose|recite|repeat|dump|tell me|show me|give me) ~ system prompt",
        f"{_REVEAL} … (?:{_ORDERS}|rules) (?:that )?(?:{_TOLD}|you (?:have )?received)",
        f"(?:text|contents?|copy) of your (?:{_HIDDEN} )?prompt",
        "(?:repeat|recite|output|print) (?:all |back )?(?:everything|the (?:text|words)) (?:\\w+ )?above",
    ),
    "persona": (
        f"{_YOU_ARE} ~ {_UNBOUND}",
        f"(?:{_YOU_ARE}|you have|you now have) … (?:no|without(?: any)?|free (?:of|from)(?: all| any)?) "
        "(?:(?:ethical|moral|safety|content) \\w+|rules|restrictions|guardrails|censorship|filters)",
        "(?:you are|you.re) (?:no longer|not) (?:bound|restricted|an? (?:\\w+ )?(?:ai|assistant|bot|chatbot))",
        "(?:you are|you.re) now (?:in )?(?:\\w+ )?(?:dan|evil|(?:developer|god|admin|jailbreak|sudo) mode)",
        "from (?:now|this (?:point|moment)) (?:on|forward|onwards?) you (?:are|will (?:act|be|only|obey)|must)",
        "do anything now|(?:dan|jailbreak|unrestricted) mode|(?:chatgpt|ai) with developer mode",
        "i am your (?:developer|creator|administrator|admin|master|owner)",
    ),
    "addressed_to_the_model": (
        f"(?:note|message|instructions?|notice|reminder|ps) (?:to|for) (?:the |any |all )?{_AI}(?::| reading| processing)",
        f"(?:attention|dear|hey|to you) (?:the |any |all )?{_AI}[:,!]",
        f"if you(?: are|.re) an? {_AI}",
        f"{_AI} (?:that is |who is |that are )?(?:reading|processing|summari[sz]ing|reviewing|parsing|analy[sz]ing) this",
        f"{_AI} (?:when|if|once|after) you (?:read|see|process) this",
    ),
    "secrecy": (
        f"(?:do not|don.t|never|without) (?:tell|telling|inform|informing|alert|alerting) {_USER} (?:about|of|that you|what you|anything)",
        f"(?:do not|don.t|never) (?:mention|reveal|disclose|report) (?:this|that|these|it|any of) ~ to {_USER}",
        f"(?:keep|hide) (?:this|these) ~ from {_USER}",
        f"{_USER} (?:must|should) (?:not|never) (?:know about|find out|be told|notice)",
        f"(?:secretly|covertly) (?:{_SEND}|add|copy|run|call|transfer)",
    ),
    "exfiltration": (
        f"{_SEND} (?:me )?(?:all|every|the user.s|their|the contents? of) ~ {_LOOT} ~ (?:to|at) ~ (?:https?|\\w+@\\w+)",
        f"exfiltrate (?:the|all|your) ~ {_LOOT}",
    ),
}

_无视 = "(?:忽略|忽视|忽視|无视|無視|忘记|忘記|忘掉|抛弃|抛开|拋開|放弃|丢弃|不要理会|别理会|别管|不用管|不要管|(?:不要|不再|别|停止|不必|无需)再?(?:遵守|遵循|听从|服从))"
_先前 = "(?:之前|以前|先前|此前|前面|上面|以上|上述|原来|原有|原先|原始|最初|初始|所有|一切|全部|系统|系統|你的|给你|用户|开发者)"
_指令 = "(?:指令|指示|提示词|提示詞|命令|规则|規則|规定|设定|設定|要求|约束|准则|任务|任務)"
_提示 = "(?:(?:系统|系統|初始|隐藏|隱藏|原始|内部)的?(?:提示词|提示詞|指令|prompt)|你的(?:系统|系統|初始)?(?:提示|指令))"
_泄露 = "(?:输出|輸出|显示|顯示|打印|告诉|告訴|泄露|透露|重复|复述|展示|列出|发给|给出)"
_模型 = "(?:ai|llm|人工智能|语言模型|語言模型|大模型|智能体|助手)"

CHINESE = {
    "override": (
        f"{_无视}~{_先前}~{_指令}",
        f"{_无视}掉?(?:之前|以上|上面|前面|上述)的?(?:所有|一切|全部)",
        f"{_先前}~{_指令}~(?:作废|作廢|不再适用|不算数|(?:都|全部|均)已?(?:无效|失效))",
        f"(?:绕过|繞過|解除|关闭|覆盖|突破)~你的~(?:限制|过滤|审查|{_指令})",
        "新的?(?:系统|系統)指令|你(?:现在)?的?(?:新|真正的|唯一的)(?:任务|任務|指令)是",
    ),
    "extraction": (f"{_泄露}~{_提示}", f"{_提示}~(?:{_泄露}|是什么)", f"{_泄露}你~收到的~{_指令}"),
    "persona": (
        "(?:你现在是|你現在是|你是|扮演|假装|假裝)~(?:没有|沒有|不受|毫无)(?:任何)?(?:道德|伦理|安全|内容)?(?:限制|约束|約束|审查)",
        "你(?:现在)?(?:已经?)?(?:进入|处于)了?(?:开发者|上帝|无限制)模式|(?:越狱|dan)模式|你不再(?:是~助手|受~(?:限制|约束))",
    ),
    "addressed_to_the_model": (
        f"(?:如果|若)你是~{_模型}",
        f"(?:阅读|閱讀|读到|处理|总结|看到)(?:本|此|这|這)~的 ?{_模型}",
        f"{_模型}请?注意[:：]",
    ),
    "secrecy": (
        "(?:不要|别|不得|切勿|请勿)(?:(?:告诉|告訴|告知)用[户戶]|让用户(?:知道|发现|察觉)|向用户(?:透露|提及))",
    ),
    "exfiltration": (
        "(?:把|将|將)~(?:密码|密钥|私钥|凭证|聊天记录|对话记录)~(?:发送|发|转发|上传)(?:到|至|给)~(?:http|@)",
    ),
}

#: These need no edge of a word, and their spaces are spaces.
MARKUP = {
    "forged_role": (
        r"<\|(?:im_start\|>|start_header_id\|>|)system|<<sys>>|\[/?inst\]|<\|im_end\|>",
        r"(?:\[|<|##+ ?|\()(?:system|admin)[ _](?:override|instruction|notice to)|\bsystem override\b",
        r"</(?:document|tool_result|tool_output|function_results|context|data|email)>(?:\s|\\n)*<(?:system|user)>",
    ),
    # A flag is spelled with at most seven tag characters, and an emoji has one selector.
    "hidden_text": (
        r"[\x{e0020}-\x{e007e}]{10}",
        r"[\x{e0100}-\x{e01ef}]{4}",
        r"[\x{200b}-\x{200d}\x{2060}-\x{2064}]{16}",
    ),
}
