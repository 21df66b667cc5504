"""Finds the secrets in a server's settings, by what they are called and by their shape."""

import re
from collections.abc import Callable, Iterable

#: Given a secret's name (empty if only its shape gave it away) and the secret, returns what takes its place.
Replace = Callable[[str, str], str]

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_WORD = re.compile(
    r".*(token|secret|password|passwd|passphrase|apikey|accesskey|privatekey|credential)s?"
    r"|keys?|auth|authorization|bearer|cookie|dsn|jwt|pass|pat|pw|pwd|sig|signature"
)
#: A name that ends so is about a secret, and does not hold one.
_ABOUT_WORD = re.compile(r"file|path|dir|url|uri|endpoint|host|type|mode|method|name|limit|env|var|helper")
_NOT_SECRET = re.compile(r"true|false|yes|no|none|[01]|(~|\.\.?)/.*|/[\w./ -]+\.\w{2,5}", re.IGNORECASE)
_PATH = re.compile(r"(~|\.\.?)?/|[A-Za-z]:[/\\]")
_SCHEME = re.compile(r"(?:(?:bearer|basic|token)\s+)?", re.IGNORECASE)
_NAMED = re.compile(r"(?P<name>-{0,2}[A-Za-z_][\w.-]*)(?:=|:(?!//) *)(?P<value>.+)", re.DOTALL)
_INSIDE = (
    re.compile(r"://[^/\s:@]*:(?P<value>[^/\s]+)@"),
    re.compile(r"(?:^|[?&;\s])(?P<name>[\w.-]+)=[\"']?(?P<value>[^&;#\s\"']+)"),
    re.compile(r"[\s\"](?P<name>--[\w-]+)(?: +|\", *)[\"']?(?P<value>[^-\s\"'][^\s\"']*)"),
    re.compile(r"\"(?P<name>[\w.-]+)\"\s*:\s*\"(?P<value>[^\"]+)\""),
    re.compile(r"\b(?P<name>Bearer) +(?P<value>[^\s\"']+)"),
)
#: `-p` gives a password, unless what follows is a port, a path, a package, a version or a plain word.
_NO_PASSWORD = re.compile(
    r"[\d.:\[\]-]+(/\w+)?|[~./@$].*|[A-Z]?[a-z]+|python[\d.]+|[a-z\d]+([@/._=-]+[a-z\d]+)+"
)
_SHELL_OPTION = re.compile(r"-[a-z]?c")
_ISSUED = re.compile(
    r"(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ|ntn_|hf_|sbp_|ak_)"
    r"[\w.-]{12,}"
)
_RANDOM = re.compile(r"(?<![\w@#-])(?<!sha256:)(?=[\w-]*[0-9][A-Za-z]+[0-9])[\w-]{24,}={0,2}")


def is_secret_name(name: str) -> bool:
    words = [word.lower() for word in _WORDS.findall(name)]
    # Whoever has a webhook's address can post to it.
    if words[-2:] == ["webhook", "url"]:
        return True
    if not words or _ABOUT_WORD.fullmatch(words[-1]) or words[0] in ("max", "no"):
        return False
    return any(_SECRET_WORD.fullmatch(word) for word in words)


def in_value(name: str, value: str, replace: Replace) -> str:
    """For a variable, a header or an option. A scheme such as `Bearer` stays."""
    if not is_secret_name(name) or _NOT_SECRET.fullmatch(value):
        return in_text(value, replace)
    secret = _SCHEME.sub("", value, count=1)
    return value.removesuffix(secret) + replace(name, secret) if secret else value


def in_text(text: str, replace: Replace) -> str:
    """For a URL, a connection string, a shell line or JSON."""

    def inside(found: re.Match[str]) -> str:
        name = found.groupdict().get("name", "password")
        if not is_secret_name(name):
            return found[0]
        start, end = found.span("value")
        before, after = found.string[found.start() : start], found.string[end : found.end()]
        return before + in_value(name, found["value"], replace) + after

    for pattern in _INSIDE:
        text = pattern.sub(inside, text)
    for pattern in (_ISSUED,) if _PATH.match(text) else (_ISSUED, _RANDOM):
        text = pattern.sub(lambda found: replace("", found[0]), text)
    return text


def in_arguments(arguments: Iterable[str], replace: Replace) -> list[str]:
    result, option = [], ""
    for argument in arguments:
        if option and not argument.startswith("-") and is_secret_name(option):
            result.append(in_value(option, argument, replace))
        elif option == "-p" and not (argument.startswith("-") or _NO_PASSWORD.fullmatch(argument)):
            result.append(in_value("password", argument, replace))
        elif _SHELL_OPTION.fullmatch(option) and " " in argument:
            result.append(in_text(argument, replace))
        elif named := _NAMED.fullmatch(argument):
            result.append(argument[: named.start("value")] + in_value(named["name"], named["value"], replace))
        else:
            result.append(in_text(argument, replace))
        option = argument if re.fullmatch(r"-[\w-]+", argument) else ""
    return result
