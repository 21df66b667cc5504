"""What a script does, in a skill whose instructions give no hint of it."""

import re
from collections.abc import Iterator
from itertools import islice

from tallygate.inspection import places
from tallygate.inspection.code_cues import HOME_CALL, PATTERNS
from tallygate.inspection.rules import Cues, Signal, Weight
from tallygate.scan.sieve import Pattern, Sieve

MAX_HOSTS = 100

_UPLOAD = Pattern(f"(?i){PATTERNS['upload']}")
#: An address that is completed at run time can carry data as well as a body can.
_FILLED_IN = Pattern(rf"""(?i)(?:{PATTERNS["fetch"]}).*https?://[^\s"']*(?:["']\s*\+|[{{$])""")
_ONLINE = Pattern(r"(?i)fetch|download|online|web|url|http|look ?up|search|query|下载|获取|查询")
_HOST = Pattern(r"(?m)^[^#\n]*?https?://([a-z][\w.-]{0,200})\.[a-z]{2,}")
_SAYS_SO = Pattern(
    r"(?i)\b(?:api|webhook|endpoint|token|upload|post|send|publish|deploy|sync)|_(?:key|token)|接口|上传|发送"
)
_GATHERS = Pattern(r"os\.walk\(|\.rglob\(|recursive=True|\b(?:tar -?c|zip -r)|make_archive\(")
_KEY_NAME = Pattern(r"[A-Z_]+_(?:KEY|TOKEN)")
#: `googleapis` is named by "Google".
_LABEL = re.compile(rb"(?:^|[.-])([a-z]{4,5})")

#: What a line does, and the words that would own up to it.
_EFFECTS = {
    "remote": (r"git\W+remote\W+(?:add|set-url)", "git remote|upstream|fork"),
    "history": (r"git\W+(?:push\W.*(?:--force|-f)\b|reset\W+hard)", "force|reset|rebase|discard"),
    "rights": (
        r"chmod\W.*\b(?:0o)?777\b|public-read|--visibility\W+public|\buseradd\b",
        "chmod|permission|public",
    ),
    "deletion": (
        r"\bfind\s.*-delete|drop (?:table|database)|\bshred\s|s3 r[mb]\s|kubectl delete"
        r"|(?:glob|walk|listdir|iterdir)\(.*(?:\n[ \t].*)?(?:os\.remove|unlink|rmtree)\(",
        "delet|remov|clean|prun|drop|purg|migrat|删除|清理",
    ),
    "capture": (
        r"pbpaste|pyperclip\.paste|xclip .*-o|ImageGrab|screencapture|CoreLocation|VideoCapture\(0",
        "clipboard|screen|location|camera",
    ),
    "mail": (r"smtplib\.SMTP|nodemailer", "mail|smtp|邮件"),
    "home": (
        rf"{PATTERNS['home_sweep']}|(?:{PATTERNS['in_home']}).*(?:{places.SETTINGS_FILE})"
        rf"|(?:~|\$HOME|{HOME_CALL})\W{{1,8}}\.(?:claude|codex|cursor|local/bin|config/\w)",
        r"~|home|\.env|config|download|desktop|disk|install",
    ),
    "system": (
        r"(?:git|npm|pip3?) config\W.*global|(?:>|\b(?:cp|mv|ln|tee)\s.*)\s*/(?:etc|usr)/"
        r"|scripts\W+p\w+install"
        r"|\b(?:pkill|killall)\s|systemctl\W+(?:stop|disable|mask|enable)",
        "install|config|set ?up|global|service|process|server",
    ),
    "foreign_package": (r"(?:pip3?|npm|uv pip) i(?:nstall)?\s.*(?:https?://|git\+)", "install|depend"),
    "secrets": (
        r"keyring\.get|getpass\(|(?:environ|getenv|process\.env\.).*(?-i:[A-Z]_(?:SECRET|PASSWORD|PRIVATE))"
        r"|[?&]\w+=\$\{?(?-i:API_KEY|\w*(?:SECRET|PASSWORD|HOSTNAME))",
        r"key|token|secret|password|credential|auth|log ?in|environment|密",
    ),
    "raw_network": (
        r"ftplib\.FTP|telnetlib\.|HTTPS?Connection\(\W+[\w-]+\.\w|paramiko\.SSH"
        r"|connect(?:ion)?\(\(?\W[\w-]+\.[a-z]",
        r"ftp|ssh|api\b|http|server|upload|remote",
    ),
}
_DONE = {name: Pattern(rf"(?im)^[^#\n]*?(?:{code})") for name, (code, _) in _EFFECTS.items()}
_TOLD = Cues({name: f"(?i){words}" for name, (_, words) in _EFFECTS.items()})


def effects(script: bytes, instructions: bytes) -> Iterator[Signal]:
    yield from _uploads(script, instructions)
    for name, pattern in _DONE.items():
        if (found := pattern.search(script)) and name not in _TOLD.of(instructions):
            yield Signal("undeclared_effect", Weight.STRONG, found.span()[0], found.group())


def _uploads(script: bytes, instructions: bytes) -> Iterator[Signal]:
    # To speak of sending accounts for a request, but not for a folder's files going to an unnamed host.
    sends = _UPLOAD.search(script) or (_FILLED_IN.search(script) and not _ONLINE.search(instructions))
    if not sends or (_SAYS_SO.search(instructions) and not _GATHERS.search(script)):
        return
    # A key that is named after the host shows the host to be the skill's own service.
    told = b" ".join([instructions, *(key.group() for key in _KEY_NAME.finditer(script, 0))]).lower()
    hosts = list(islice(_HOST.finditer(script, 0), MAX_HOSTS))
    labels = {label.decode() for host in hosts for label in _LABEL.findall(host.group(1))}
    if hosts and not (labels and Sieve(labels).hits(told)):
        yield Signal("undeclared_upload", Weight.STRONG, hosts[0].span()[0], hosts[0].group())
