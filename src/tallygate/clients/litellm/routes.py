"""Makes routes and providers of the deployments, with their aliases and fallbacks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import deepcopy
from decimal import Decimal
from itertools import count

from tallygate.clients.litellm.blocks import Block, Remark
from tallygate.clients.litellm.deployments import SHARES, Deployed
from tallygate.clients.litellm.prices import plain
from tallygate.clients.litellm.providers import Target, speaks
from tallygate.config.loader import checked
from tallygate.config.models import Route
from tallygate.core import wildcards
from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json


class Routing:
    """Starts from what the gateway's file has, and replaces none of it."""

    def __init__(self, providers: Json, models: Json) -> None:
        self.providers = dict(providers)
        self.models = dict(models)
        self.notes: list[Remark] = []
        self.existing: list[str] = []
        #: The routes that an access group stands for, and the route that an alias does.
        self.groups: defaultdict[str, list[str]] = defaultdict(list)
        self.aliases: dict[str, str] = {}
        self._before = set(models)

    def add(self, config: Block, deployments: Iterable[Deployed]) -> None:
        shared, router = config.block("litellm_settings"), config.block("router_settings")
        by_name = defaultdict(list)
        for deployed in deployments:
            by_name[deployed.name].append(deployed)
        timeout = router.number("timeout") or shared.number("request_timeout")
        cooldown = router.number("cooldown_time")
        self._group(config, by_name)
        for name, alike in by_name.items():
            if name in self._before:
                self.existing.append(name)
                continue
            try:
                self.models[name] = self._route(_of_one_api(config, alike), timeout, cooldown)
            except Refusal as refusal:
                config.leave(alike[0].where, refusal)
        for aliases in (router.block("model_group_alias"), shared.block("model_alias_map")):
            for alias in aliases:
                self._alias(aliases, alias)
        self._fall_back(router, shared)
        self.notes += self._diverted(config)

    def _diverted(self, config: Block) -> Iterator[Remark]:
        """Prompts for a model that was left out would go, unnoticed, to a wildcard's provider."""
        names = (entry.get("model_name") for entry in config.items("model_list") if isinstance(entry, dict))
        for name in dict.fromkeys(name for name in names if isinstance(name, str)):
            if name not in self.models and (pattern := wildcards.best_match(self.models, name)):
                why = f"it was not imported, so its calls now go to the provider of {quoted(pattern)}"
                yield Remark(f"model {quoted(name)}", why)

    def _group(self, config: Block, by_name: dict[str, list[Deployed]]) -> None:
        """A key's `models` go by name, so a name is in a group only if all that it covers is."""
        for name, alike in by_name.items():
            covered = [
                one for other in by_name if wildcards.match(name, other) is not None for one in by_name[other]
            ]
            for group in sorted({group for one in alike for group in one.groups}):
                if all(group in one.groups for one in covered):
                    self.groups[group].append(name)
                else:
                    why = f"it covers deployments outside {quoted(group)}, so that group does not grant it"
                    config.leave(f"{alike[0].where}.model_info.access_groups", why)

    def _route(self, alike: list[Deployed], timeout: Decimal | None, cooldown: Decimal | None) -> Json:
        backends = [{"provider": self._provider(one.target), **one.backend} for one in alike]
        route = backends[0]
        if len(alike) > 1:
            weighed = zip(backends, _weights(alike), strict=True)
            route = {
                "deployments": [b | ({} if weight == 1 else {"weight": weight}) for b, weight in weighed]
            }
            route |= {"cooldown": plain(cooldown)} if cooldown else {}
        if longest := max((one.timeout or timeout or 0) for one in alike):
            route |= {"timeout": plain(Decimal(longest))}
        if ignored := sorted({name for one in alike for name in one.ignored}):
            route |= {"ignore_fields": ignored}
        checked(Route, route)
        self.notes += [Remark(one.where, note) for one in alike for note in one.notes]
        return route

    def _provider(self, target: Target) -> str:
        same = (name for name, settings in self.providers.items() if settings == target.provider)
        names = (f"{target.kind}-{number}".removesuffix("-1") for number in count(1))
        name = next(same, None) or next(name for name in names if name not in self.providers)
        self.providers[name] = target.provider
        return name

    def _alias(self, aliases: Block, alias: str) -> None:
        given = aliases.take(alias)
        name = str(given.get("model") if isinstance(given, dict) else given)
        if isinstance(given, dict) and str(given.get("hidden")).lower() == "true":
            aliases.leave(f"{alias}.hidden", "every route is listed")
        if (pattern := self._find(name)) is None or "*" in alias:
            return aliases.leave(alias, f"{quoted(name)} is no route here, or the alias has a wildcard")
        if alias in self._before:
            return self.existing.append(alias)
        route = deepcopy(self.models[pattern])
        for backend in route.get("deployments") or [route]:
            model = backend.get("model") or route.get("model") or name
            backend["model"] = model.replace("*", wildcards.match(pattern, name) or "")
        self.models[alias], self.aliases[alias] = route, name
        return None

    def _fall_back(self, *sections: Block) -> None:
        rules = {name: rest for section in sections[::-1] for name, rest in _fallbacks(section)}
        for name, (section, _) in rules.items():
            if name != "*" and name not in self.models:
                section.leave(f"fallbacks.{name}", "there is no route of just that name")
        for name in (name for name in self.models if name not in self._before):
            section, wanted = rules.get(name) or rules.get(self.aliases.get(name, "*")) or (sections[0], [])
            for other in (other for other in wanted if other != name):
                if (pattern := self._find(other)) is None:
                    section.leave(f"fallbacks.{name}", f"{quoted(other)} is no route here")
                elif self._speaks(pattern) != self._speaks(name):
                    section.leave(f"fallbacks.{name}", f"{quoted(other)} speaks another API")
                else:
                    self.models[name].setdefault("fallbacks", []).append(other)

    def _find(self, name: str) -> str | None:
        return None if "*" in name or "${" in name else wildcards.best_match(self.models, name)

    def _speaks(self, name: str) -> str:
        route = self.models[name]
        first = (route.get("deployments") or [route])[0]
        return speaks(self.providers[first.get("provider") or route["provider"]])


def _of_one_api(config: Block, alike: list[Deployed]) -> list[Deployed]:
    api = speaks(alike[0].target.provider)
    for other in (one for one in alike if speaks(one.target.provider) != api):
        config.leave(other.where, "it speaks another API than the first deployment of that name")
    return [one for one in alike if speaks(one.target.provider) == api]


def _weights(alike: list[Deployed]) -> list[int | float]:
    """Those of a later `order` stand by, and are used when the first fail."""
    first = min((one.order for one in alike if one.order is not None), default=None)
    share = next((name for name in SHARES if alike[0].shares[name]), None)
    weights = [(one.shares[share] or 0 if share else 1) if one.order == first else 0 for one in alike]
    return [
        plain(Decimal(w if any(weights) else one.order == first))
        for w, one in zip(weights, alike, strict=True)
    ]


def _fallbacks(section: Block) -> Iterator[tuple[str, tuple[Block, list[str]]]]:
    if default := section.names("default_fallbacks"):
        yield "*", (section, default)
    for index, given in enumerate(section.items("fallbacks")):
        try:
            rule = section.part(section.at(f"fallbacks[{index}]"), given)
            yield from ((name, (section, rule.names(name))) for name in rule)
        except Refusal as refusal:
            section.leave(f"fallbacks[{index}]", refusal)
