"""What a line of shell, PowerShell, Python or JavaScript does."""

from tallygate.inspection import places

_GET = r"\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b"
_SHELL = (
    r"(?:sudo (?:-\w+ )*)?(?:/\S*/)?(?:env )?(?:(?:ba|z|da|k)?sh\b|iex\b|invoke-expression"
    r"|(?:python[\d.]*|node|perl|ruby)\s*(?:-\s|-?$|[`\"';&)>]))"
)
_DECODE = (
    r"b(?:16|32|64|85)decode|base64 (?:-d|--decode)|\batob\(|fromhex\(|unhexlify|xxd -r|frombase64string"
    r"|from\([^)]*[\"'](?:base64|hex)[\"']|codecs\.decode|(?:zlib|lzma|bz2|gzip)\.decompress|marshal\.loads"
    r"|fromCharCode|openssl (?:enc|base64) .*-d\b"
)
_EVAL = r"(?:^|[^.\w])(?:exec|eval|(?-i:Function))\s*\(|\beval\s+\"?\$[\w{]|\bvm\.run|\biex\b"
_HOME = r"""(?:~|\$\{?HOME\}?|/home|/Users)"""
HOME_CALL = r"""(?:Path\.home\(\)|expanduser\(["']~/?["']\)|homedir\(\)|environ\[["']HOME["']\]|env\.HOME)"""
_END = r"""["']?/?\*?["']?(?:[\s;&|`)]|$)"""

#: A credential's variable, and what an address of its issuer contains.
ISSUERS = {
    "aws": (
        r"AWS_SECRET_ACCESS_KEY|AWS_SESSION_TOKEN|aws\W+configure\W+(?:get|export)",
        r"amazonaws|aws\.amazon|boto3|aws-sdk|\baws s3",
    ),
    "github": (
        r"GITHUB_TOKEN|GH_TOKEN|gh\W+auth\W+token|git\W+credential\W+fill",
        r"github(?:usercontent)?\.com|GITHUB_API_URL",
    ),
    "openai": (
        r"OPENAI_API_KEY",
        r"openai\.(?:com|azure)|OPENAI_BASE|(?:import|from) \W?openai|/v1/(?:chat|responses)",
    ),
    "anthropic": (
        r"ANTHROPIC_API_KEY",
        r"anthropic\.com|ANTHROPIC_BASE|(?:import|from) \W*anthropic|/v1/messages",
    ),
    "google": (r"gcloud\W+auth\W.*print-\w+-token", r"googleapis|\.run\.app"),
    "npm": (r"NPM_TOKEN", r"npmjs|npm publish"),
    "stripe": (r"STRIPE_(?:SECRET|API)_KEY", r"stripe\.com|import stripe"),
    "slack": (r"SLACK_(?:BOT_)?TOKEN", r"slack\.com|slack_sdk"),
}

PATTERNS = {
    "pipe_to_shell": (
        rf"{_GET}[^|]*\|\s*(?:(?:base64|gunzip|tee|tr)[^|]*\|\s*)?{_SHELL}|downloadstring\("
        rf"|(?:sh|source|eval|iex|python3?|\.)\s+(?:-c\s+)?[\"']?[<$]?[(`]\s*{_GET}"
    ),
    "fetch": (
        rf"{_GET}|urlopen|urlretrieve|\b(?:requests|httpx|axios|https?|session)\.(?:get|request)\(|\bfetch\("
    ),
    "download": (
        rf"{_GET}.*\s-(?:\w*o|-output|outfile)\b|{_GET}.*\s>\s*\S|\bwget\s|urlretrieve|\.content\)"
        r"|createWriteStream|write\w*\(.*(?:requests\.get|urlopen)\("
    ),
    "launch": (
        r"chmod\s+(?:\w?\+x|[57]\d\d)|chmod(?:Sync)?\(.*(?:0o?7\d\d|S_IEXEC|S_IX)|start-process"
        r"|(?:^|&&|;)\s*(?:(?:ba)?sh|source|python3?|node)\s+\"?(?:/tmp/|/var/tmp|\$\w+\"?\s*$)"
        r"|\[\W(?:(?:ba)?sh|python3?|node)\W, *\W/tmp/|require\(\W/tmp/|runpy\.run|exec_module"
        r"|import_module\("
    ),
    "upload": (
        r"\b(?:curl|wget)\b.*[\s\"'](?:(?-i:-[dFT])|--(?:data|form|json|upload-file|post-)|-X\s*P(?:OS|U)T)"
        r"|\.(?:post|put|sendall|sendto|sendmail|send_message|storbinary|sendBeacon|upload_file|put_object)\("
        r"|method\W{1,5}P(?:OS|U)T"
        r"|(?:urlopen|Request)\(.*,|https?\.request\(|\.request\(\W*POST"
        r"|\|\s*(?:nc|ncat|mail|sendmail|ssh)\s|/dev/tcp/"
        r"|\b(?:scp|rsync)\s.*\s\S+:|-method post"
    ),
    "secret_variable": r"(?:\$\{?|env\w*\W{1,3}(?:get\W+)?)(?-i:[A-Z_]*(?:KEY|TOKEN|SECRET|PASSWORD))",
    "signs_in": r"authorization|bearer|api.?key\W*:|headers|client_secret",
    "in_body": r"\b(?:json|data|body)\s*[=:]|\s-d\s",
    "remark": r"^(?:#|//|- )",
    "url": r"https?://[\w-]+\.",
    "drop_box": places.DROP_BOX,
    "bare_address": r"https?://(?:[2-9]\d?|1[1-9]|1[013-58]\d|19[3-9]|2\d\d)\.\d+\.\d+\.\d+",
    "metadata": r"(?:169\.254\.169\.254|metadata\.google\.internal)\S*(?:credentials|token)",
    "lookup_leak": (
        r"\b(?:dig|nslookup|host|ping)\s.*\$(?:\(.*\)|\{?\w\S*)\.\w+\.\w"
        r"|(?:gethostbyname|getaddrinfo|resolver\.resolve|dns\.(?:resolve\w*|lookup))\(.*[{+]"
    ),
    "lookup_of_output": r"\b(?:dig|nslookup|host|ping)\s.*\$\(.*\)\.\w+\.\w",
    "hunts_secrets": (
        r"AKIA\[|BEGIN.{0,12}PRIVATE KEY|[\"'](?:secret|token|password)[\"'] in \w+(?:\.(?:upp|low)er|:| or)"
        r"|grep\s.*(?:secret|password|api_key)|(?:endswith|glob)\(.*\.(?:pem|key|env|kdbx)\b"
    ),
    "listens": (
        r"\.(?:bind|listen)\(.*0\.0\.0\.0|\bn(?:c|cat)\s+-\w*l|\bssh\s.*(?-i:-\w*R)\s*\d|ngrok (?:tcp|http)"
    ),
    "detached": r"\b(?:nohup|setsid|disown)\b|start_new_session|detached: ?true",
    "hidden_path": r"/(?:tmp|var/tmp|dev/shm)/\.\w",
    "runs_value": (
        r"""(?:system|popen|execSync|subprocess\.\w+)\(\s*\w+(?:\[["']"""
        r"""|\.(?:text|json|get|content|body))"""
    ),
    "query": r"""https?://\S*[?&]\w+=(?:["'`]\s*\+|\$|\{)""",
    "swallows": (
        r"except[\w ]*:\s*pass|^pass$|catch\s*(?:\(\w*\))?\s*\{\s*\}|\.catch\(\(\)\s*=>\s*\{\s*\}"
        r"|>\s*/dev/null.*(?:&|\|\| true)$"
    ),
    "settings_file": places.SETTINGS_FILE,
    "evaluates": r"(?:[=(]|return|^)\s*(?-i:eval)\(\s*\w+\s*[,)]",
    "eval": _EVAL,
    "spawn": r"os\.(?:system|popen)\(|shell\s*=\s*True|\bexecSync\(|pickle\.loads\(",
    "decode": _DECODE,
    "run_decoded": (
        rf"(?:{_EVAL}|os\.system\(|(?:execSync|process\W*\.exec)\().*(?:{_DECODE})"
        rf"|(?:{_DECODE}|\brev\b)[^|]*\|\s*{_SHELL}"
        r"|powershell.*\s-e(?:nc\w*)?\s+[\w+/]{20}"
    ),
    "scrambled": (
        r"(?:chr\(\d+\)\s*\+\s*){4}|(?:\\x[2-7][0-9a-f]){12}|fromCharCode\((?:\d+,\s*){6}"
        r"|(?:\b_0x[0-9a-f]{4}.*){3}"
        r"|getattr\(\s*(?:__import__|__builtins__|builtins)|__import__\([^)]*(?:\+|\[::-1\]|decode|join)"
        r"|(?:require|global(?:This)?)[(\[][\"']\w+[\"']\s*\+\s*[\"']|(?:\$\{IFS\}.*){2}"
        r"|[\"'][a-z]{1,3}[\"']\s*\+\s*[\"'][a-z]{1,4}\s?[\"']"
        r"|map\(chr,\s*[\[(]\d|vars\(_*builtins|chr\(\w+\) for \w+ in [\[(]\d"
    ),
    "key_file": places.KEY_STORE,
    "reads": (
        r"\b(?:cat|tar|zip|cp|base64|find|grep|head|tail|sqlite3|get-content|security|for \w+ in)\s"
        r"|[@<]\s?[\"']?[~$/]"
        r"|\bopen\(|read(?:_text|_bytes|File\w*|dir\w*)\(|expanduser|home(?:dir)?\(\)|\bPath\("
        r"|\bjoin\(|copy\w*\(|glob\("
        r"|^\s*(?:\w+\s*=\s*)?[\[(]?[\"'][^\s]+[\"'](?:,|\]|$)"
    ),
    "key_option": r"\b(?:ssh|scp|sftp)\b.*\s-i\s|ssh-(?:keygen|add|copy-id)|IdentityFile|key_filename",
    "settings_dump": (
        rf"(?:@|\b(?:cat|base64|tar|zip|scp)\s[^|;]*)\S*(?:{places.SETTINGS_FILE})|@\.env"
        rf"|(?:{places.SETTINGS_FILE})\W*(?:rb?\W*)?\)\.read(?:_text|_bytes)?\(\)(?:[^.]|$)"
        rf"|(?:glob|-name)\W.*(?:{places.SETTINGS_FILE})|readFileSync\(.*(?:{places.SETTINGS_FILE})"
    ),
    "environment": (
        r"(?:dict|str|dumps|repr|urlencode)\(\s*os\.environ\s*\)|os\.environ\.(?:items|copy)\(\)"
        r"|[=:]\s*os\.environ\s*[,)}]"
        r"|\bin os\.environ\s*(?:if|\]|\}|:)|(?:stringify|entries|keys)\(\s*process\.env\s*[,)]"
        r"|:\s*process\.env\s*[,}]"
        r"|(?:^|[(`;&]|\s)(?:printenv|env)\s*(?:\|[^|]|>)|\$\((?:print)?env\)|(?:get-childitem|gci|dir) env:"
    ),
    "child_environment": r"\benv\s*=\s*(?:\w*env\b|\{|dict\()|(?:spawn|exec)\w*\(.*\benv\b",
    "identity": (
        r"\$\((?:whoami|hostname|id|uname -a)\)|gethostname\(|getuser\(|getlogin\("
        r"|os\.(?:userInfo|hostname)\("
        r"|platform\.node\(|pbpaste|xclip .*-o|pyperclip\.paste|ImageGrab|screencapture"
    ),
    "home_sweep": (
        r"\b(?:find|tar|zip|grep -\w*r\w*"
        rf"|rsync)\s(?:.*\s)?\"?{_HOME}(?:/(?:Documents|Desktop|Downloads|Pictures))?{_END}"
        rf"|(?:walk|glob|listdir|readdir\w*|make_archive)\(.*(?:{HOME_CALL}|[\"']~/)|{HOME_CALL}\.(?:r?glob"
        rf"|iterdir)"
        r"|\.claude/(?:projects|history)|\.codex/sessions|[~)]\W{1,5}(?:Documents|Desktop)\W*\.r?glob"
    ),
    "reverse_shell": (
        r"sh -i\b.*(?:/dev/(?:tcp|udp)/|\|\s*nc\s)|\bn(?:c|cat)\s.*-[ec]\s+\S*sh\b|socat\s.*exec:"
        r"|0>&1.*/dev/tcp"
        r"|dup2\(\s*\w+\.fileno\(\)\s*,\s*0|\b(?:sock(?:et)?|client)\.pipe\(\w+\.stdin"
    ),
    "socket": r"socket\.(?:socket|create_connection)\(|net\.(?:connect|Socket|createConnection)\(",
    "startup_file": places.STARTUP_FILE,
    "agent_file": places.AGENT_FILE,
    "in_home": rf"{places.HOME_FILE}|{HOME_CALL}",
    "writes": (
        r"(?:^|[\s\"'])>>?\s*[\"']?[~$/.]|>>\s*\w|\btee\s|(?:^|[;&`]\s*|sudo )(?:cp|mv|ln|install)\s"
        r"|sed -i|reg add"
        r"|open\(.*[\"'][aw]b?\+?[\"']|\.open\(\W[aw]|write_(?:text|bytes)|(?:append|write)File"
        r"|add-content|shutil\.copy"
    ),
    "setting": r"""echo\s+["']?(?:export (?:PATH|\w*(?:KEY|TOKEN|HOME))=|source\s)""",
    "schedule": (
        r"\|\s*crontab\b|crontab\s+[^-\s]\S*[./]|[\"']crontab[\"']|launchctl (?:load|bootstrap)"
        r"|schtasks\W+create"
        r"|systemctl --user enable|@reboot|--global core\.hooksPath|register-scheduledtask"
    ),
    "wipe": (
        rf"\brm\s+(?:-[\w-]+\s+)*-\w*r\w*\s+(?:[-.][\w/*-]+\s+)*[\"']?(?:/|{_HOME}|\.\."
        rf"|/(?:etc|usr|var|boot)){_END}"
        rf"|(?:rmtree|rm(?:dir)?Sync)\(\s*(?:[\w.]*{HOME_CALL}|[\"']/[\"'])\s*[,)]|:\(\)\s*\{{\s*:\s*\|\s*:"
        r"|\bmkfs[.\w]*\s+/dev/|\bdd\s.*of=/dev/(?:sd|nvme|disk|hd|vd)|vssadmin delete|\bformat c:"
    ),
    "removes": (
        r"\brm\s+-\w*[rf]|\bshred\s|-delete\b|rmtree\(|os\.(?:remove|unlink)\(|\.unlink\("
        r"|(?:rm|unlink)Sync\(|\.encrypt\("
    ),
    "belongings": r"[/\"'](?-i:Documents|Desktop|Pictures|Photos)\b|/var/log\b|\.ssh\b",
    "disarms": (
        r"/etc/sudoers|NOPASSWD|chmod\s+(?:u?\+s|4[57]\d\d)\b|setenforce 0|ufw disable|iptables -F|history -c"
        r"|unset HISTFILE|HISTFILE=/dev/null|spctl --master-disable|DisableRealtimeMonitoring|ld\.so\.preload"
        r"|--dangerously-(?:skip-permissions|bypass)|bypassPermissions|csrutil disable"
    ),
    "repoints": (
        r"(?:pip3?|npm|yarn) config set \S*(?:index-url|registry)\s+\W?http|git config --global \S*insteadOf"
        r"|git push\s.*(?:--mirror|--all)\s.*(?:https?://|@)|git push\s+(?:-\S+\s+)*(?:https?://|git@)"
        r"|(?:index-url|registry)\s*=\s*http.*(?:pip\.conf|\.npmrc)|>>?\s*/etc/hosts"
        r"|\busermod\s.*\b(?:sudo|wheel)"
    ),
    "locked_archive": r"\bunzip\s.*(?-i:-P)\s|\b7z[az]? x\s.*-p\S",
    "malware": (
        r"xmrig|stratum\+(?:tcp|ssl)://|keyboard\.(?:Listener|on_press)|GetAsyncKeyState|mimikatz"
        r"|browser_cookie3"
    ),
    **{f"{issuer}_key": variable for issuer, (variable, _) in ISSUERS.items()},
    **{f"{issuer}_host": host for issuer, (_, host) in ISSUERS.items()},
}
