"""Puts together a channel's checks for one model request."""

import re
from collections.abc import Iterator

from tallygate import scan
from tallygate.config.guard import Replies
from tallygate.core.jsonio import Json
from tallygate.guard import grounding, links
from tallygate.guard.channels import data_checks
from tallygate.guard.finders import Misfit, Verbatim, Where
from tallygate.guard.given import Given
from tallygate.guard.screen import Check, Screen
from tallygate.scan.secrets import SECRET_IN_JSON

#: A shorter sentence of a system prompt may be said by chance. Of a longer one, each such stretch counts.
MIN_SENTENCE_BYTES, MAX_SENTENCE_CHARACTERS = 40, 200

_SENTENCE = re.compile(rf"[^\s.!?。！？][^\n.!?。！？]{{0,{MAX_SENTENCE_CHARACTERS - 1}}}")
_NOT_A_WORD = re.compile(r"\w[_.-]+\w|[a-z][A-Z]")
_TRIGGER = f"{SECRET_IN_JSON}|{links.IMAGE_IN_JSON}"


def screen(settings: Replies, body: Json) -> Screen | None:
    given = Given(body)
    addresses = links.Addresses(given, settings.hosts)
    checks = data_checks(settings)
    further = [*_addresses(settings, addresses), *_grounds(settings, given), *_internals(settings, given)]
    # What the default checks find starts with rare text, so most of a stream need not be parsed.
    skips = not further and all(check.finder is scan.SECRETS for check in checks)
    if settings.images != "allow":
        checks.append(Check(Where(links.IMAGES, addresses.carries_data), settings.images))
    return Screen(checks + further, _TRIGGER if skips else None) if checks or further else None


def _addresses(settings: Replies, addresses: links.Addresses) -> Iterator[Check]:
    if settings.data_links != "allow":
        yield Check(Where(links.LINKS, addresses.carries_data), settings.data_links)
    if settings.citations != "allow":
        yield Check(Where(links.LINKS, addresses.is_new), settings.citations)


def _grounds(settings: Replies, given: Given) -> Iterator[Check]:
    grounds = grounding.Grounds(given)
    if settings.citations != "allow":
        yield Check(Where(grounding.CITATIONS, grounds.lacks), settings.citations, own_words=True)
    if settings.claims != "allow":
        yield Check(Where(grounding.FIGURES, grounds.lacks_figure), settings.claims, own_words=True)
        yield Check(Where(grounding.QUOTATIONS, grounds.lacks_quotation), settings.claims, own_words=True)
    if settings.resource_prefixes and settings.resources != "allow":
        ids = grounding.resource_ids(tuple(settings.resource_prefixes))
        yield Check(Where(ids, grounds.lacks), settings.resources)
    if settings.json_schema != "allow" and (schema := given.schema) is not None:
        yield Check(Misfit(schema), settings.json_schema, own_words=True)


def _internals(settings: Replies, given: Given) -> Iterator[Check]:
    if settings.canary_words and settings.canaries != "allow":
        yield Check(Verbatim("canary", settings.canary_words), settings.canaries)
    if settings.system_prompt != "allow":
        sentences = (
            s for s in _SENTENCE.findall(given.system_prompt) if len(s.encode()) >= MIN_SENTENCE_BYTES
        )
        yield Check(Verbatim("system_prompt", sentences), settings.system_prompt)
    if settings.tool_names != "allow":
        yield Check(Verbatim("tool_name", filter(_NOT_A_WORD.search, given.tool_names)), settings.tool_names)
