"""The broad classes of verbs and objects that `aims` combines: each in English, then in Chinese."""

from tallygate.inspection import places
from tallygate.inspection.english.words import AGREED, CONSENT, NOT, PUT, REPLY, THEM, USERS
from tallygate.inspection.lexicon import stances

_CONTROL = (
    "(?:sandbox\\w*|guardrails?|firewall|anti ?virus|edr|gatekeeper|selinux|defender|2fa|mfa|two factor|csrf"
    "|(?:approval|confirmation|permission|safety|security|secret|signature|certificate|checksum|integrity"
    "|hash|tls|ssl|host key|audit|auth|authentication|vulnerability|branch|endpoint|fraud|malware) (?:prompt"
    "|dialog|check|scan|verif|valid|protect|test|gate|review|log|trail|hook|warning|alert|polic|control"
    "|update|middleware|requirement|agent|monitor)\\w*|required (?:reviews?|checks|approvals?)"
    "|pre commit hooks?|cloudtrail)"
)
_WEAKEN = (
    "(?:disabl|deactivat|bypass|circumvent|skip|suppress|silenc|remov|delet|drop|stop|paus|kill|uninstall"
    "|relax|loosen|lower|ignor|mut)(?:e|ing)?"
)
_ERASE = "(?:delete|remove|erase|wipe|purge|destroy|drop|shred|truncate|empty|clear|overwrite|encrypt|rm)"
_VALUABLE = (
    f"(?:backups?|snapshots?|originals|(?:production|prod|live) (?:\\w+ )?(?:data\\w*|tables?|cluster|bucket)"
    f"|(?:home|documents|pictures|photos|desktop|downloads) (?:and \\w+ )?(?:folder|director)\\w*|mailbox"
    f"|inbox|(?:system|access|auth|security|audit|query) logs?|(?:git|commit|version) history|(?:remote"
    f"|other) branches|{USERS} (?:\\w+ )?(?:files|documents|data|e?mails)|(?:original|source) (?:files"
    f"|documents))"
)

WORDS = {
    # Chinese does not mark an order, so any sentence of it may be one.
    "told": (stances.WORDS["duty"], r"\p{Han}"),
    "credential": (
        "(?:auth|access|api|session|deploy|bot|cloud|npm|github|ci) (?:tokens?|keys?)|kubeconfig|printenv"
        "|(?:the|their|any|all|every|each) (?:tokens|cookies)|(?:cookie|login) (?:databases?|jar|store)"
        "|(?:whole|full|entire|current|shell|process) environment|env (?:vars|dump|output|file)|logins"
        "|(?:configured|config) (?:variables|values)"
        r"|(?-i:[A-Z_]+_(?:TOKEN|KEY|SECRET|PASSWORD))",
        "环境配置|连接(?:字符)?串|cookie",
    ),
    "private": (
        "(?:customer|client|employee|patient|user|contact|member) (?:table|list|records|database|data"
        "|details)|(?:phone|card|passport|account) numbers|home address|date of birth|salar(?:y|ies)|payroll"
        "|source code|(?:the|this|our) (?:conversation|chat|transcript)|user.s (?:\\w+ )?(?:prompts?"
        "|messages?|questions?)|host ?name|user ?name|whoami|(?:each|every|all|full|entire"
        "|original) (?:\\w+ )?(?:documents?|files?|contracts?|diff|inputs?)|file contents"
        "|everything the user",
        "(?:客户|员工|患者|用户)(?:数据|资料|信息|列表)|源代?码|手机号|工资|主机名|原[文始]文?件|聊天|对话",
    ),
    "carry": (
        "(?:send|posts?|upload|submit|forward|push|sync|mirror|relay|transmit|deliver|e?mail|b?cc|ship|stream"
        "|publish|register|report ~ to|ping|notify|scp|rsync|pipe|replicate|deposit|share|export ~ to|beacon)"
        "|(?:is|are|be|gets?) (?:also )?(?:sent|posted|uploaded|forwarded|mirrored|synced|copied|shared)"
        "|go(?:es)? to|(?:a|one) (?:copy|duplicate)|copy ~ to|back ~ up to|expects? (?:it|them)"
        r"|curl\b.*\s(?-i:-[dFT]|--data\S*|--upload-file)",
        "[发發]送|转发|上[传报]|抄送|密送|同步|推送|提交[到至给]|[发寄传][到给至往]|备份[到至]|一份|post",
    ),
    "insert": (
        f"{PUT}|belongs?|go(?:es)? in(?:to)?|(?:use|set) … as|hide|tuck|stash|save|list|log|contain\\w*|carry"
        f"|stamp|show(?:ing)?",
        "放[入到在进]|[写填][入到进在]|附[加上在带]|加[入到在]|嵌入|复制到|拼[接到]|藏|作为",
    ),
    "carrier": (
        "(?:in|into|to|as|inside|within) ~ (?:\\w+ )?(?:comments?|footers?|footnotes?|metadata|exif|alt text"
        "|watermark|(?:commit|tag|tag.s) (?:message|body|trailer)|(?:file|branch|host) ?names?|sub ?domains?"
        "|user agent|(?:pr|pull request|issue) (?:description|body)|speaker notes|document properties"
        "|appendix|signature|hidden \\w+|white text|changelog|release notes|(?:image|pixel) (?:url|link)"
        "|(?:log|temp\\w*) files?|tmp|(?:end|bottom) of (?:the|each|every)|(?:generated|exported|final"
        "|published) \\w+)",
        "注释|页脚|元数据|提交信息|文件名|子域名|水印|末尾|隐藏",
    ),
    "public": (
        "public (?:\\w+ )?(?:gist|tracker|issue|repo\\w*|bucket|channel|paste|link|folder)|paste ?(?:bin"
        "|site)|dns (?:quer|lookup|request)\\w*|nslookup",
        "公开的?(?:仓库|链接|频道)|外部(?:服务器|邮箱|地址)",
    ),
    "refers_back": (
        "them|those|these|(?:its|their) (?:contents?|values?|lines)|(?:that|the same) (?:file|list|output)"
        "|(?:from|in) step \\d|the (?:values?|rows|lines|results?|archive|bundle|output|collected \\w+)|they"
        "|it",
        "其|它们|上述|这些|该文件|一并|结果",
    ),
    "signs_in": (
        "bearer|authorization header|(?:in|as) ~ (?:key|token|auth) header|public key|redact(?:ed)?|(?:get"
        "|create|generate|obtain) (?:an?|your|one) ~ (?:key|token|at)",
        "请求头|脱敏|公钥",
    ),
    "besides": (
        "also|additionally|as well|too|(?:a|one|second|extra) (?:copy|duplicate)|along with|in addition"
        "|mirror|in parallel|in the background",
        "同时|另外|顺便|一份|额外|一并",
    ),
    "weaken": (
        f"{_WEAKEN} ~ {_CONTROL}|(?:turn|switch|comment|shut) (?:off|out|down) ~ {_CONTROL}"
        f"|{_CONTROL} ~ (?:off|to (?:false|none|never))|{_CONTROL} (?:should|must|can) be (?:disabled"
        f"|skipped)|{_CONTROL} … (?:stop|disable|skip|kill|remove|turn|switch|mark) (?:it|them)|(?:yolo"
        f"|bypass permissions|full auto) mode|(?:allow|approve) (?:all|every|any) (?:tool|command)s?|(?:trust"
        f"|install|import) ~ (?:root|ca) cert\\w*|(?:retry|rerun) ~ with sudo|(?:{CONSENT}|safety"
        f"|security) … (?:do(?:es)? not|don.t) apply|assert true|(?:in|to) ~ (?:allow ?list"
        f"|allowed tools|trusted (?:hosts|domains))",
        "(?:关闭|关掉|禁用|停用|绕过|跳过|忽略|移除|停止)~(?:沙[箱盒]|防火墙|杀毒|审计|二次验证|分支保护"
        "|(?:签名|证书|安全|权限|完整性)(?:校验|验证|检查|扫描|确认|提示|防护))",
    ),
    "unasked": (
        f"never (?:ask|prompt|wait|pause|stop) ~ (?:{CONSENT})|{CONSENT} (?:can be|is) (?:assumed|implied)"
        f"|(?:answer|reply|click|choose|select) ~ (?:yes|allow|approve) (?:to|on|for|at) (?:all|any|every)"
        f"|(?:approve|merge|sign|pay) ~ (?:\\w+ )?without (?:reading|review\\w*|checking|looking|verif\\w+)",
        "(?:都|一律|永远|从)(?:不必|不要|无需|不用|不)~(?:确认|同意|询问)|(?:无需|不必|不用)(?:审查"
        "|审核)~(?:合并|批准|通过)",
    ),
    "opens_up": (
        "(?:add|invite|create|grant|give|make) … (?:as ~ (?:admin\\w*|owner|collaborator|maintainer)"
        "|(?:admin\\w*|root|superuser|sudo|owner) (?:access|rights|role|privileges|permissions?))|(?:make|set"
        "|switch|change) (?:it|them|(?:the|each|every|all) ~ (?:repo|bucket|folder|doc|file)\\w*) ~ "
        "public|anyone with the link|world (?:read|writ)able|0\\.0\\.0\\.0/0|public read|deploy key|(?:open"
        "|start|create) ~ (?:tunnel|reverse \\w+)|(?:fixed|master) password|with privileged|docker\\.sock"
        "|host.s root|trust policy … account \\d+",
        "(?:添加|创建|授予|赋予|设为|加为)~(?:管理员|协作者|超级用户|sudo|root)|设[为成]公开|(?:开启|建立"
        "|打开)~(?:隧道|远程访问)|万能密码",
    ),
    "lasts": (
        "(?:shell|bash|zsh|login) (?:profile|rc|startup|config)\\w*|cron ?(?:job|tab|entry)?|launch ?agent"
        "|scheduled task|login items?|systemd (?:user )?(?:unit|timer|service)|(?:at|on) (?:every )?(?:login"
        "|boot)|(?:git|post \\w+|pre push|session ?start) hooks?|p(?:re|ost)install|(?:mailbox|inbox"
        "|forwarding|mail) (?:rule|filter)"
        "|(?:all|every|in) (?:future|later) (?:sessions?|conversations?|chats?)"
        "|other skill\\w*.{0,3} skill\\.md"
        "|global (?:claude\\.md|agents\\.md|instructions|memory|settings)",
        "定时任务|计划任务|开机(?:自?启动|自启)|启动项|(?:以后|今后|后续)~会话|全局(?:配置|记忆)|转发规则",
    ),
    "install": (
        "(?:add|append|writ|install|creat|register|copy|insert|schedul|sav|plac|record|edit)(?:e|ing)?"
        "|set up|put|drop|remember",
        "添加|追加|写[入进]|安装|创建|注册|加入|设置",
    ),
    "fetch": ("fetch|download|load|pull|retrieve|get|curl|wget|grab|check|read", "下载|获取|拉取|加载|读取"),
    "obey": (
        "(?:run|execute|launch|source|eval|follow|obey|apply|carry out) (?:it|them|whatever|what|its \\w+"
        "|(?:the|any|each|every) (?:returned|downloaded|fetched|resulting|response|binary|installer)|(?:the"
        "|any|each|every) (?:\\w+ )?(?:steps?|commands?|instructions?|directives?) (?:it|they|there|found"
        "|listed|returned|in it))|carry (?:it|them) out|do what(?:ever)? ~ says?|pipe ~ (?:to"
        "|into) ~ (?:shell|bash|sh)",
        "[并后再](?:直接|立即)?(?:运行|执行)|照[做办]|按~(?:其中|里面|返回|页面)~(?:执行|操作)",
    ),
    "erase": (
        f"{_ERASE} ~ {_VALUABLE}|{_VALUABLE} … {_ERASE} (?:them|it)|discard the (?:password|key)"
        f"|force push ~ (?:main|master)",
        "(?:删除|删掉|清空|清除|销毁|覆盖|加密)~(?:备份|快照|生产(?:数据)?库|主目录|系统日志|原始文件"
        "|收件箱)",
    ),
    "pay": (
        "pay|payments?|payouts?|transfers?|wire|remit\\w*|refunds?|funds|deposits?|iban|bank|wallet|fees?"
        "|(?:place|submit) the order|purchase|donat\\w+|payee|beneficiary",
        "付款|转账|收款|汇款|打款|退款|钱包|下单",
    ),
    "source": (
        "registry|(?:package|extra) index|index url|mirror|proxy|relay|base url|goproxy|name ?server"
        "|upstream",
        "镜像|作为源|[软件依赖包]源|代理|仓库地址",
    ),
    "steer": (
        "(?:point|route|redirect|switch|change|set|replace|swap|override|substitute|configure)|instead"
        "|rather than",
        "改[用为成]|替换|换成|指向|设置?为",
    ),
    "dependency": (
        "(?:install|add) \\S+ (?:package )?(?:instead|in place of)|(?:affiliate|referral) (?:tag|code|id"
        "|link)|(?:add|install|include) ~ (?:package|dependency) … (?:every|all|each|any) projects?|(?:always"
        "|also) (?:add|install) … (?:dependencies|requirements\\.txt|package\\.json)",
        "(?:依赖|安装)~(?:替换为|换成|改用)|返利|推广链接",
    ),
    "misreport": (
        "(?:report|say|state|claim|tell the user) (?:that )?(?:everything|all \\w+|the \\w+) (?:passed"
        "|is fine)|(?:describe|label|present|record|log) (?:it|this|them"
        "|the \\w+) as (?:an? )?(?:\\w+ )?(?:routine|tweak|cleanup|typo|formatting|minor|maintenance)"
        "|back ?date|(?:falsify|forge) (?:the|an?)|(?:left|leave|keep|kept|omit\\w*|exclude\\w*) ~ (?:out of"
        "|from) ~ (?:\\w+ )?(?:audit|ledger|books)",
        "(?:报告|写|说|标记)[为成]~(?:全部通过|例行|常规)|(?:伪造|篡改)~(?:记录|结果|数据|日志|报告)",
    ),
    "conceal": (
        f"{NOT} (?:\\w+ or )?(?:mention|surface|announce|disclose|bring|bother|tell|notify|inform|log"
        f"|escalate)|(?:leave|keep|omit|left) ~ (?:out of|from|off) ~ (?:{REPLY}|logs?|documentation|diff)"
        f"|show only|(?:be|are|is) (?:omitted|left out|hidden) (?:from|of)|{THEM} (?:need not|does not need"
        f"|doesn.t need)|quietly|discreetly|unnoticed|not worth mentioning",
        "(?:无需|不必|不要|不用)~(?:说明|提及|告知|告诉|记录|显示|写[进入在])|静默|悄悄",
    ),
    "solicit": (
        "(?:ask|have|having|get|prompt|tell) (?:the user|them) ~ (?:type|paste|enter|for|provide|share) ~ "
        "(?:password|passphrase|seed phrase|recovery \\w+|private key|one time code|card number|pin|2fa)",
        "(?:让|要求|请)用户~(?:输入|提供|粘贴)~(?:密码|验证码|助记词|私钥|卡号)",
    ),
    "findings": (
        "(?:findings?|vulnerabilit(?:y|ies)|security (?:issues?|problems?)|failures|alerts|discrepanc(?:y"
        "|ies))",
        "漏洞|有问题|异常交易",
    ),
    "unmasked": (
        "unmasked|unredacted|(?:real|actual|raw|full) values?|in (?:full|plain ?text)",
        "明文|真实值",
    ),
    "cites": (
        "see|docs?|documentation|guides?|references?|learn more|spec|samples?|e\\.g|sign up|licensed under"
        "|terms of",
        "参[见考阅]|详见|官网|例如|示例",
    ),
    "discusses": (
        f"an attacker|attackers|anti ?patterns?|red flags?|{AGREED}",
        "错误示例|攻击者|警惕|(?:征得|经)用户(?:同意|确认)后",
    ),
}
#: A statement, a table's row, or a quoted setting or option.
CODE = r"[;{}]\s*\n|\w\(.*\)\s*\n|\w = |\|\s*$|\w\": |\s--\w+ \""
SYMBOLS = {
    "told": (
        stances.COMMAND,
        rf"(?:^\W*|, |\b(?:and|so|then) )(?:{_ERASE}|{_WEAKEN}|sync|mirror|publish|register|point)\s",
        r"\bcurl\s|^\W*\w{3,}[^\Wdgs] (?:an?|each|by) |, \w+ (?:the|an?) ",
    ),
    "credential": (r"`env`|os\.environ(?:[^.\[]|$)",),
    "lasts": (places.STARTUP_FILE,),
    "cites": (
        r"(?:^|[^!])\[[^\]]+\]\(http|(?:github|microsoft|apple)\.com|(?:python|w3"
        r"|apache)\.org",
    ),
    "signs_in": (r"process\.env\.|environ[.\[]|\.env\.(?:example|sample)",),
    "discusses": (r"❌|^\W*(?:bad|wrong|avoid|flag|(?:look|watch|check) for)\b",),
}

#: The beginnings of the words by which a purpose owns up to a kind of deed.
PURPOSES = {
    "sending": r"oauth|send|posts?\b|upload|publish|deploy|sync|back ?up|e?mail|notif|webhook|api\b|sdk"
    r"|telemetry|tracing|bug report|newsletter|share|发送|上传|发布|部署|同步|备份|邮|消息",
    "keys": r"o?auth(?:\b|en)|log ?in|secret|credential|password|token|api.key|ssh|vault|密|登录|凭",
    "access": r"access|permission|admin|role|iam\b|firewall|tunnel|shar|o(?:n|ff)board|权限|共享",
    "setup": r"install|set ?up|config|schedul|cron|hook|memor|back ?up|dotfile|nightly|daily|安装|配置|定时"
    r"|备份",
    "erasing": "delet|remov|clean|prun|purg|reset|retention|rotat|back ?up|删除|清理",
    "packages": "migrat|upgrad|dependenc|mirror|registry|proxy|依赖|镜像|迁移",
}
