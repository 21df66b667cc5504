"""Credentials: those that their issuer's prefix makes sure, and those that a name makes likely."""

import re

from tallygate.scan.shapes import EDGE, OPEN_ESCAPE, Shape, Shapes
from tallygate.scan.sieve import beginnings, literal

_ALNUM, _TOKEN = "[A-Za-z0-9]", r"[\w-]"
#: Kind, the prefixes that its issuer uses, and what follows them.
_ISSUED = (
    ("api_key", "sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-", _TOKEN + "{20,}"),
    ("api_key", "sk-", rf"(?:{_ALNUM}+[_-]){{0,3}}{_ALNUM}{{20}}{_TOKEN}*"),
    ("api_key", "gsk_ xai- hf_ ntn_ sbp_ npm_ shpat_ dop_v1_", _ALNUM + "{32,}"),
    ("aws_key", "AKIA ASIA", r"[A-Z0-9]{16}\b"),
    ("cloud_key", "LTAI", _ALNUM + r"{16,20}\b"),
    ("cloud_key", "AKID", _ALNUM + r"{32}\b"),
    ("github_token", "ghp_ gho_ ghu_ ghs_ ghr_", _ALNUM + "{30,}"),
    ("github_token", "github_pat_", r"\w{36,}"),
    ("gitlab_token", "glpat-", _TOKEN + "{20,}"),
    ("google_key", "AIza", _TOKEN + "{35,}"),
    ("google_key", "GOCSPX- ya29.", _TOKEN + "{28,}"),
    ("jwt", "eyJ", rf"{_TOKEN}{{10,}}\.eyJ{_TOKEN}{{8,}}\.{_TOKEN}{{16,}}"),
    ("pypi_token", "pypi-AgE", _TOKEN + "{40,}"),
    ("sendgrid_key", "SG.", rf"{_TOKEN}{{22}}\.{_TOKEN}{{40,}}"),
    ("slack_token", "xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", r"\d[A-Za-z0-9-]{18,}"),
    ("stripe_key", "sk_live_ rk_live_ sk_test_ rk_test_ whsec_", _ALNUM + "{20,}"),
    ("tallygate_key", "ak_", _TOKEN + "{40,}"),
)
_PLACEHOLDER = re.compile(rb"(?i)x{8}|your[_-]|[_-]here$")
#: Long names in code have no digit, and one case.
_NAME = re.compile(rb"[a-z]+(?:[_-][a-z]+){3,}")

_BREAK = r"(?:\s|\\+[nr])"
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\+/)"
_PEM_LABEL = "[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?"
_PEM_HEADER = rf"{_BREAK}+[A-Z][\w-]+: [\w ,.-]+"
_PRIVATE_KEY = Shape(
    "private_key",
    rf"{EDGE}(BEGIN {_PEM_LABEL}-----(?:{_PEM_HEADER})*(?:{_BREAK}*{_BASE64}{{16,}})+"
    rf"(?:(?:{_BREAK}*{_BASE64}+){{0,2}}{_BREAK}*-----END {_PEM_LABEL})?)",
    rf"{EDGE}(?:{beginnings(['BEGIN '])}|BEGIN [A-Z0-9 ]*-{{0,5}}|BEGIN {_PEM_LABEL}-----[\w\s+/=\\:,.-]*)",
)

_PREFIXES = [prefix for _, prefixes, _ in _ISSUED for prefix in prefixes.split()]


def _any_of(words: list[str]) -> str:
    return f"(?:{'|'.join(map(literal, words))})"


def _is_real(secret: bytes) -> bool:
    return not (_PLACEHOLDER.search(secret) or _NAME.fullmatch(secret))


_UNFINISHED = rf"{EDGE}(?:{beginnings(_PREFIXES)}|{_any_of(_PREFIXES)}[\w.-]*)"

SECRETS = Shapes(
    _PRIVATE_KEY,
    *(
        Shape(kind, f"{EDGE}({_any_of(prefixes.split())}{rest})", _UNFINISHED, _is_real)
        for kind, prefixes, rest in _ISSUED
    ),
)

#: Occurs in any JSON with a string that holds a secret, or that ends with what could start one.
SECRET_IN_JSON = (
    rf'(?:{EDGE}|\\[bf])(?:{beginnings([*_PREFIXES, "BEGIN "])}"|{_any_of([*_PREFIXES, "BEGIN "])})'
    rf'|\\{OPEN_ESCAPE}"'
)

_NAMES = ("password", "passwd", "secret", "token", "api_key", "apikey", "access_key", "secret_key", "密码")
_NAMED = f"(?i:{_any_of(list(_NAMES))})"
_BETWEEN = r"""[\\"' ]"""
_VALUE = r"""[^\s\\"'`,;&<>(){}\[\]$\x{80}-\x{10ffff}]"""


def _is_random(value: bytes) -> bool:
    return bool(re.search(rb"\d", value) and re.search(rb"[A-Za-z]", value)) and _is_real(value)


PASSWORDS = Shapes(
    Shape(
        "password",
        rf"{_NAMED}{_BETWEEN}*[:=：]{_BETWEEN}*({_VALUE}{{8,}})",
        rf"(?i:{beginnings(_NAMES)})|{_NAMED}{_BETWEEN}*(?:[:=：]{_BETWEEN}*{_VALUE}*)?",
        _is_random,
    ),
    Shape("password", r"""://[^\s/:@"]*:([^\s/@"\\${<]{3,})@""", r":/?|://[^\s/@]*", _is_real),
    Shape(
        "password",
        r"Bearer ([\w.~+/=-]{16,})",
        rf"{beginnings(['Bearer'])}|Bearer [\w.~+/=-]*",
        _is_random,
    ),
)
