"""BM25 over the passages that one reader may see. Every figure in it is counted from those alone."""

import math
from collections import defaultdict
from itertools import combinations

from sqlalchemy import Connection

from tallygate.knowledge import words
from tallygate.knowledge.access import Reader
from tallygate.knowledge.index import View

MAX_TERMS = 64
#: Passages that are looked up for one term, and for all of a query's. A term with more is *common*.
MAX_PER_TERM, MAX_PER_QUERY = 1000, 6000
#: How many passages each way of choosing them sends on to be scored.
CANDIDATES = 100
_MAX_RELAXED_TERMS = 5
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75


def rank(connection: Connection, reader: Reader, query: str, source: str | None) -> dict[int, float]:
    """Scores by passage."""
    view, terms = View(connection, reader, source), words.of_query(reader.tenant, query)[:MAX_TERMS]
    most = min(MAX_PER_TERM, MAX_PER_QUERY // max(len(terms), 1))
    lists = view.having_each([[[term]] for term in terms], most)
    postings = {term: found for term, found in zip(terms, lists, strict=True) if found}
    if not postings:
        return {}
    common = [term for term, found in postings.items() if len(found) == most]
    # The passages that match at all stand for the collection, which spares counting it.
    total = len(set().union(*postings.values()))
    weights = {term: math.log(1 + total / len(found)) for term, found in postings.items()}
    weights |= {term: weights[term] / 2 for term in common}

    sums: defaultdict[int, float] = defaultdict(float)
    for term, found in postings.items():
        for passage in found:
            sums[passage] += weights[term]
    candidates = sorted(sums, key=sums.__getitem__, reverse=True)[:CANDIDATES]
    if common and len(postings) > 1:
        candidates += _with_common_terms(view, common, [term for term in postings if term not in common])
    return _scored(view.terms_of(candidates), weights)


def _with_common_terms(view: View, common: list[str], rare: list[str]) -> list[int]:
    """Their lists were cut short, so the index is asked for the passages that have most of them."""
    every = [[term] for term in common]
    found = view.having([*every, rare] if rare else every, CANDIDATES)
    if len(found) == CANDIDATES and len(rare) > 1:
        found += view.having([*every, *([term] for term in rare)], CANDIDATES)
    if not found and not rare and 2 < len(common) <= _MAX_RELAXED_TERMS:
        for all_but_one in combinations(every, len(every) - 1):
            found += view.having(all_but_one, CANDIDATES // len(every))
    return found


def _scored(candidates: dict[int, str], weights: dict[str, float]) -> dict[int, float]:
    usual = sum(map(len, candidates.values())) / max(len(candidates), 1)
    spelled = [(f" {term}", weight) for term, weight in weights.items()]
    scores = {}
    for passage, terms in candidates.items():
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(terms) / usual)
        counts = ((terms.count(term), weight) for term, weight in spelled)
        scores[passage] = sum(weight * count / (count + damping) for count, weight in counts)
    return scores
