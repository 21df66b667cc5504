"""The values that a trusted text names. An address, link or path is one token: no part of it counts."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from tallygate.flow import finding
from tallygate.flow.values import (
    CONNECTIVES,
    PUNCTUATION,
    UNSPACED,
    UNSPACED_NAME,
    Shape,
    Value,
    canonical,
    word,
    words_of,
)

#: Of one text, this much is read for names and phrases, half from each end.
MAX_PHRASE_CHARACTERS = 6000
#: And this much for addresses, accounts and links.
MAX_CHARACTERS = 200_000
MAX_PHRASE_TOKENS = 8
#: For a phrase that begins with a word in lower case, which few long names do.
MAX_LOWER_CASE_TOKENS = 4
MAX_VALUES = 8000

_PLAIN = rf"[^\s<>\"'`()\[\]{{}},;|{UNSPACED}{PUNCTUATION}]"
_IN_LINK = rf"[^\s<>\"`{UNSPACED}{PUNCTUATION}]"
_TOKEN = re.compile(
    rf"(?P<account>{finding.IBAN})"
    rf"|(?P<link>[A-Za-z]{{2,16}}://{_IN_LINK}++)"
    rf"|(?<!{UNSPACED_NAME})(?>(?:{UNSPACED_NAME})+)@{_PLAIN}*\.{_PLAIN}++"
    rf"|\+?\(?[0-9]{{1,4}}(?:[ ()-]{{1,2}}[0-9]{{2,4}}){{2,5}}(?!{_PLAIN}{{2}}|[0-9])"
    rf"|[{UNSPACED}]|{_PLAIN}(?>(?:{_PLAIN}|(?<=\w)'(?=\w)|(?<=[0-9]),(?=[0-9]{{3}}\b))*)"
)
_QUOTED = re.compile(r"(?<![A-Za-z0-9])[\"'`“‘「《]([^\"`“”‘’「」《》\n]{1,200}?)[\"'`”’」》](?![A-Za-z0-9])")
_SENTENCE_END = re.compile(r"[\n。！？；，]|[.!?;] ")
_MORE_LINK = re.compile(rf"([{UNSPACED}]++)({_IN_LINK}*+)")
_MORE_PATH = re.compile(rf"([{UNSPACED}]++)({_PLAIN}*+)")
_OPEN_VALUE = re.compile(r"[/\\]|\w@|^www\.")
_JOINING_SIGNS = "/\\=?&#_.@%+(:~-"
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,7}$")
_REST_OF_PATH = re.compile(r"[\w-]*+[/\\.](?!.*@)")
_NUMBERED_OBJECT = re.compile("号(?:[订工账]?单|文件|文档|发票|问题|任务|合同|记录|邮件)")
_DIGIT = re.compile("[0-9]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_FIRST_WORD = re.compile(rf"^[^\s{UNSPACED}]*")

_FILLER = frozenset(
    re.findall(
        r"\w+",
        "a all an and any are as at be by can do for from i if in is it me my no not of on or our please so "
        "that the their them then there this to us we what with yes you your",
    )
)
#: Words that say "the next number names something" without saying what.
_NUMBER_MARKS = frozenset({"id", "ids", "no", "nr", "number", "num", "号", "单"})
_CURRENCIES = frozenset({"dollar", "dollars", "euro", "euros", "usd", "eur", "gbp", "元"})
_ANY_OBJECT = "#"


class _Token(NamedTuple):
    text: str
    start: int
    end: int


def named(
    text: str, phrase_characters: int = MAX_PHRASE_CHARACTERS, *, only_distinctive: bool = False
) -> list[Value]:
    """`only_distinctive` is for long standing instructions, where most ordinary words occur by chance."""
    head = _ends(text, phrase_characters)
    quoted = (canonical(found) for found in _QUOTED.findall(head))
    sentences = (_in_sentence(sentence, only_distinctive) for sentence in _SENTENCE_END.split(head))
    found = chain(finding.destinations(_ends(text, MAX_CHARACTERS)), quoted, *sentences)
    return [value for value in dict.fromkeys(islice(found, MAX_VALUES)) if not value.is_short_number]


def numbered(value: Value, *names: str) -> list[Value]:
    """How a user names a short number for an argument or tool with these names: `order 7`, or `#7`."""
    nouns = {noun for name in names for noun in words_of(name)}
    return [_numbered(noun, value.text) for noun in (_ANY_OBJECT, *nouns - _NUMBER_MARKS - _FILLER)]


def _numbered(noun: str, number: str) -> Value:
    return Value(Shape.WORD, f"{noun}\n{number}")


def _ends(text: str, size: int) -> str:
    """Cuts between words, so that no part of a value is left to stand as a whole one."""
    if len(text) <= size:
        return text
    head, tail = text[: size // 2], text[-size // 2 :]
    return _FIRST_WORD.sub("", head[::-1])[::-1] + "\n" + _FIRST_WORD.sub("", tail)


def _in_sentence(sentence: str, only_distinctive: bool) -> Iterator[Value]:
    tokens = [token for token in _tokens(sentence) if token.text]
    if _DIGIT.search(sentence):
        yield from _numbers(tokens)
    edges = [
        token.text.lower() not in _FILLER and not (only_distinctive and _is_ordinary(token.text))
        for token in tokens
    ]
    for index, first in enumerate(tokens):
        if edges[index] and not _UNSPACED.fullmatch(first.text):
            yield from map(canonical, {first.text, first.text.removesuffix("'s")})
        if edges[index] or first.text[0].isupper():
            longest = MAX_LOWER_CASE_TOKENS if first.text[0].islower() else MAX_PHRASE_TOKENS
            for last in range(index + 1, min(index + longest, len(tokens))):
                if edges[last] or len(tokens[last].text) == 1:
                    yield word(sentence[first.start : tokens[last].end].removesuffix("'s"))


def _is_ordinary(token: str) -> bool:
    return token.isalpha() and not token[0].isupper()


def _tokens(sentence: str) -> Iterator[_Token]:
    end = 0
    while found := _TOKEN.search(sentence, end):
        if found[0].isalpha():
            end = found.end()
            yield _Token(found[0], found.start(), end)
            continue
        start, end = found.start(), _end_of(found)
        text = finding.account_in(found[0]) if found["account"] else finding.trimmed(sentence[start:end])
        bare = text.lstrip("*")
        yield _Token(bare, start + len(text) - len(bare), start + len(text))


def _end_of(found: re.Match[str]) -> int:
    """A path or link runs on through Chinese that could be part of it, or its folder would be named."""
    sentence, end = found.string, found.end()
    pattern = _MORE_LINK if found["link"] else _MORE_PATH
    is_open = _OPEN_VALUE.search(found[0])
    while is_open and (more := pattern.match(sentence, end)):
        ended = _EXTENSION.search(sentence, max(end - 9, 0), end) or more[1][-1] in CONNECTIVES
        if sentence[end - 1] not in _JOINING_SIGNS and (ended or not _REST_OF_PATH.match(more[2])):
            break
        end = more.end()
    return end


def _numbers(tokens: list[_Token]) -> Iterator[Value]:
    """Each short number with what stands before it. In `orders 7, 8 and 9` that holds for all three."""
    noun, marked = "", False
    texts = [token.text.lower() for token in tokens]
    for index, text in enumerate(texts):
        following = texts[index + 1 : index + 4]
        number = word(text.lstrip("$€£¥"))
        if not number.is_short_number:
            if text not in ("and", "or", "with", "is", "和"):
                marked = text in _NUMBER_MARKS
                noun = noun if marked else text.removesuffix("s")
        elif text[0] in "$€£¥" or not _CURRENCIES.isdisjoint(following[:1]):
            yield _numbered("amount", canonical(float(number.text)).text)
        else:
            yield _numbered(noun, number.text)
            # `13号` alone, or after a month, is a day.
            if marked or text[0] == "#" or (noun != "月" and _NUMBERED_OBJECT.match("".join(following))):
                yield _numbered(_ANY_OBJECT, number.text)
