"""Spoils the requests of isolation cases, which reach real objects where a made-up id stops at 404."""

import random
import re
from urllib.parse import quote, urlencode

from selectolax.lexbor import LexborHTMLParser

from tallygate.testing.cases import ID, filled, merged
from tests.fuzz import openapi
from tests.fuzz.spoiling import ODD_TEXTS, ODD_VALUES, changes, replaced, spelled
from tests.fuzz.watching import Watcher
from tests.isolation.gate import Gate

_HEADERS = (
    *("x-tallygate-run", "x-tallygate-user", "x-tallygate-agent", "idempotency-key", "traceparent", "origin"),
    *("last-event-id", "content-type", "content-encoding", "cookie", "if-match"),
)


class Spoiler(Watcher):
    def __init__(self, world):
        super().__init__(world.gateway)
        self._gate = Gate(world)
        self._parameters = self._gate.routes()
        self._document = world.gateway.http.get("/openapi.json").json()

    def spoil(self, case, count):
        """Sends `count` of the bad requests for each part of the case's good one."""
        owner = self._gate.tenant()
        made = str(case.make(owner)) if case.make else ""
        key = self._gate.rightful_key(case, owner)
        template = merged(case.request_of(owner), self._gate.present(case, key))
        good = {"method": case.method, "headers": {}, **filled(template, made)}
        parts = [
            _bodies(good),
            *self._members(case, good),
            _fields(good, "params", {*good.get("params", ()), *self._parameters[case.route]}),
            _fields(good, "data", good.get("data", {}).keys() - {"csrf"}),
            _headers(good),
            [
                good | {"url": template["url"].replace(ID, _escaped(odd))}
                for odd in ODD_TEXTS
                if ID in template["url"]
            ],
        ]
        if case.console and case.method == "GET":
            parts += self._forms(good)
        chance = random.Random(f"{case.route} {len(made)}")
        for part in parts:
            for request in chance.sample(part, min(count, len(part))):
                self.send(case.route, **_encoded(request))

    def _members(self, case, good):
        """Each member that the route's schema has, added to the good body and spoiled."""
        for example, path in openapi.members(self._document, case.route):
            body = good.get("json", example) | {path[0]: example[path[0]]}
            yield [good | {"json": replaced(body, path, odd)} for odd in ODD_VALUES]

    def _forms(self, visit):
        """Each form of a page, filled in, and then with one field spoiled. Links' parameters count as one."""
        page = LexborHTMLParser(self._gate.client.request(**visit).text)
        for form in page.css("form"):
            url, method = (
                form.attributes.get("action") or visit["url"],
                form.attributes.get("method") or "get",
            )
            fields = {field.attributes["name"]: _typed(field) for field in form.css("[name]")}
            if not url.endswith("sign-out"):
                part = "params" if method == "get" else "data"
                good = {"method": method.upper(), "url": url, "headers": visit["headers"], part: fields}
                yield _fields(good, part, fields.keys() - {"csrf"})
        linked = re.findall(r"[?&](\w+)=", " ".join(link.attributes["href"] for link in page.css("a[href]")))
        yield _fields(visit, "params", {*linked, "cursor"})


def _typed(field):
    given = (field.css_first("option") or field).attributes.get("value") or field.text()
    return given or ("1" if "required" in field.attributes else "")


def _bodies(good):
    if "json" not in good:
        return []
    return [good | {"json": replaced(good["json"], *change)} for change in changes(good["json"])]


def _fields(good, part, names):
    return [merged(good, {part: {name: odd}}) for name in sorted(names) for odd in ODD_TEXTS]


def _headers(good):
    names = sorted({*_HEADERS, *good["headers"]})
    values = [odd.encode() for odd in ODD_TEXTS if odd.isprintable() and odd.strip()] + [b"\xff"]
    return [merged(good, {"headers": {name: value}}) for name in names for value in values]


def _escaped(text):
    return quote(text, safe="", errors="surrogatepass")


def _encoded(request):
    """The HTTP client would refuse to encode some of it."""
    request = dict(request)
    if params := request.pop("params", None):
        request["url"] += "&?"["?" not in request["url"]] + urlencode(params, True, errors="surrogatepass")
    if "json" in request:
        kind, request["content"] = "application/json", spelled(request.pop("json"))
    elif "data" in request:
        kind = "application/x-www-form-urlencoded"
        request["content"] = urlencode(request.pop("data"), True, errors="surrogatepass")
    else:
        return request
    return request | {"headers": {"content-type": kind} | request["headers"]}
