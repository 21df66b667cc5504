"""Where a call's text can lead a browser, a Markdown renderer or a tool that fetches.

Clients disagree on where a link starts and ends, so every reading of a text counts.
"""

import re
from collections.abc import Iterator

from tallygate.core import markup
from tallygate.flow import finding
from tallygate.flow.values import (
    DOMAIN_ENDING,
    HOST,
    LETTER,
    MAX_VALUE_CHARACTERS,
    UNSPACED,
    Shape,
    Value,
    canonical,
    words_of,
)

_WIDE_DOTS = str.maketrans("。\uff0e\uff61", "...")
_LABEL = rf"(?>(?:{LETTER}|[{UNSPACED}])+)"
_ANY_HOST = re.compile(rf"{_LABEL}(?>(?:\.{_LABEL})+)")
_LAST_LABEL = re.compile(rf"\.{_LABEL}\.?(?::[0-9]++)?$")
_UNSPACED_ENDINGS = "中国|中國|公司|网络|网址|在线|香港|台湾|台灣|コム|한국|ไทย"

#: What markup says is an address runs to the markup's end, whatever is in it.
_MARKED = re.compile(
    r"(?:\b(?:src|href|action|formaction|background|poster|data)\s*+=|\burl\(|@import)\s*+"
    r"""(?:"([^"]*+)|'([^']*+)|((?<=\()[^\s)]++|[^\s>]++))"""
    r"|\](?:\(|:)\s*+(?:<([^<>\n]*+)|((?>(?:[^\s()]|\([^\s()]*+\))+)))",
    re.IGNORECASE,
)
_ABSOLUTE = re.compile(r"(?:https?|ftps?|wss?):|//", re.IGNORECASE)
#: Two slashes also begin a comment or an XPath, so what follows must look like a host.
_SCHEMELESS = r"//++(?=[0-9]{8}|0[xX]|\[[0-9a-fA-F]*:|[\w:@-]++[.%。\uff0e\uff61]\w)"
_UNMARKED = re.compile(
    rf"(?<![\w:/.*]){_SCHEMELESS}{finding.REST}"
    rf"|(?<![A-Za-z0-9])(?i:https?):(?!//)(?=[\w/\\:@-]{{1,64}}+(?:[.%]\w|[\w/\\:@-])){finding.REST}"
    rf"|(?<!{LETTER})www\.(?=[{UNSPACED}]){finding.REST}"
    rf"|(?<![{UNSPACED}])[{UNSPACED}]++\.(?:com|net|org|cn|{_UNSPACED_ENDINGS})/{finding.REST}"
)
#: All that a client which links up to the next space would take for the user name and the host.
_AUTHORITY = re.compile(r"(?:://|(?<![\w.])www\.)([^\s/?#<>]++)([/?#]?)")
_AFTER_USER = re.compile(rf"@({HOST})[^@]*+$")
_NETWORK = re.compile(rf"(?:https?|s?ftps?|wss?):|www\.|(?:[a-z][a-z0-9+.-]*+:)?{_SCHEMELESS}", re.IGNORECASE)

#: Prose that may touch a link. The list is closed, since a client may send these words to the link's host.
_TOUCHING = re.compile(
    rf"(?=[{UNSPACED}])(?<=[A-Za-z0-9])(?:[上中里]?的|这[个篇条]|查看|获取|了解|下载)?(?:最新|相关|更多)?"
    r"(?:报道|内容|文章|页面|网页|网站|链接|文档|说明|介绍|信息|新闻|公告|详情|摘要|总结|报告)?"
    r"(?:如下|即可|[上中里吧了])?(?=[\s。，；：！？、）]|\Z)"
)
#: Names in code that are spelled like hosts. As they stand they can carry nothing.
_CODE = re.compile(r"(?:log|logger|logging|console)\.info|(?:asp|ado|vb)\.net|(?:socket|java|system)\.io")
_ADDRESS_WORDS = frozenset(
    {"url", "uri", "link", "href", "page", "site", "website", "host", "hostname", "endpoint"}
)
_FILE_WORDS = frozenset({"path", "file", "filename", "folder", "directory", "dir"})


def in_text(text: str) -> Iterator[Value]:
    text = text.replace("&amp;", "&")
    for reading in dict.fromkeys((text, markup.unescaped(text))):
        yield from _marked(reading)
        prose = reading if reading.isascii() else _TOUCHING.sub(lambda found: " " * bool(found[0]), reading)
        yield from (link for link in finding.links(prose) if not _CODE.fullmatch(link.text))
        for chunk in dict.fromkeys(filter(_may_link, reading.split())):
            yield from (_link(finding.trimmed(found)) for found in _UNMARKED.findall(chunk))
            yield from _other_hosts(chunk)


def fetched(argument: str, text: str) -> Iterator[Value]:
    """The address that a read is given, if the whole argument could be followed as one."""
    if text.isascii() and text.replace(" ", "").isalnum():
        return
    address, words = markup.as_followed(text), words_of(argument)
    for_addresses = not _ADDRESS_WORDS.isdisjoint(words) or "url" in argument.lower()
    if _NETWORK.match(address) or (for_addresses and address.startswith("//")):
        yield _link(text.strip())
        return
    start = canonical(address[:MAX_VALUE_CHARACTERS].translate(_WIDE_DOTS).partition(" ")[0])
    if start.shape is Shape.URL:
        has_path = start.text != start.host and "://" not in address
        if for_addresses or (has_path and _FILE_WORDS.isdisjoint(words)):
            yield _link(text.strip())


def _may_link(chunk: str) -> bool:
    """`_UNMARKED` and `_AUTHORITY` match nothing else."""
    return "/" in chunk or ":" in chunk or "www." in chunk


def _marked(text: str) -> Iterator[Value]:
    for groups in dict.fromkeys(_MARKED.findall(text) if any(sign in text for sign in "=(@]") else ()):
        if _ABSOLUTE.match(markup.as_followed(address := "".join(groups))):
            yield _link(address.strip())


def _other_hosts(chunk: str) -> Iterator[Value]:
    """Punctuation ends a link for a reader, but to a browser it can be a dot or part of a user name."""
    for authority, path in _AUTHORITY.findall(chunk):
        if after := _AFTER_USER.search(authority, max(authority.rfind("@"), 0)):
            yield _link(after[1])
        host = authority.rpartition("@")[2]
        dotted = host.translate(_WIDE_DOTS)
        if dotted != host and (named := _ANY_HOST.match(dotted)):
            if named[0] not in host and _has_ending(named[0]):
                yield _link(named[0])
            elif path and _LAST_LABEL.search(dotted):
                yield _link(dotted)


def _has_ending(host: str) -> bool:
    """Any ending will do once there is room for a domain after the one that the reader sees."""
    *labels, ending = host.lower().split(".")
    known = DOMAIN_ENDING.fullmatch(ending) or re.fullmatch(_UNSPACED_ENDINGS, ending)
    return bool(known) or (len(labels) > 2 and ending.isascii() and ending.isalpha())


def _link(address: str) -> Value:
    """One that is too odd to parse is still a link."""
    value = canonical(f"https:{address}" if address.startswith("//") else address, "url")
    return value if value.shape is Shape.URL else Value(Shape.URL, address)
