"""CycloneDX 1.6. It has no time or serial number, so that it can be pinned and compared."""

import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

from packageurl import PackageURL

from tallygate.config.manifests import Manifest, Provenance
from tallygate.core.jsonio import Json
from tallygate.supply.components import Component, Ecosystem, without_credentials
from tallygate.supply.licenses import MAX_EXPRESSION_LENGTH, as_spdx

_ORIGIN = re.compile(r"[a-z][a-z+]*://[A-Za-z0-9.-]+(:[0-9]+)?(?=/|\Z)")
_HASH = re.compile(r"sha(1(?=:.{40}$)|256(?=:.{64}$)|384(?=:.{96}$)|512(?=:.{128}$)):([0-9a-f]+)")


def cyclonedx(name: str, digest: str, manifest: Manifest, components: Iterable[Component]) -> Json:
    by_purl: dict[str, list[Component]] = {}
    for component in components:
        by_purl.setdefault(_purl(component), []).append(component)
    provenance = (manifest.provenance or Provenance()).model_dump(exclude_none=True)
    repository = provenance.pop("repository", None)
    artifact = {
        "type": "application",
        "bom-ref": "artifact",
        "name": manifest.id or name,
        "version": manifest.version and manifest.version[:1024],
        "publisher": manifest.publisher,
        "hashes": _hashes([f"sha256:{digest}"]),
        "licenses": _licenses(manifest.license),
        "externalReferences": _references("vcs", repository),
        "properties": [{"name": f"tallygate:provenance:{k}", "value": v} for k, v in provenance.items()],
    }
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "tools": {"components": [{"type": "application", "name": "tallygate"}]},
            "component": _present(artifact),
        },
        "components": [_entry(purl, by_purl[purl]) for purl in sorted(by_purl)],
    }


def components_in(document: Json) -> list[Component]:
    """As much of each as an advisory is matched by."""
    found = []
    for entry in document["components"]:
        purl, place = PackageURL.from_string(entry["purl"]), entry["evidence"]["occurrences"][0]["location"]
        url = dict(purl.qualifiers).get("download_url")
        found.append(
            Component(Ecosystem(purl.type), entry["name"], entry.get("version"), url=url, place=place)
        )
    return found


def _entry(purl: str, mentions: list[Component]) -> Json:
    first = mentions[0]
    return _present(
        {
            "type": "container" if first.ecosystem is Ecosystem.IMAGE else "library",
            "bom-ref": purl,
            "name": first.name,
            "version": first.version,
            "purl": purl,
            "hashes": _hashes(digest for mention in mentions for digest in mention.hashes),
            "licenses": _licenses(next((m.license for m in mentions if m.license), None)),
            "externalReferences": _references("distribution", first.url),
            "evidence": {"occurrences": [{"location": p} for p in sorted({m.place for m in mentions})]},
        }
    )


def _purl(component: Component) -> str:
    namespace, _, name = component.name.strip("/ ").rpartition("/")
    qualifiers = {"download_url": component.url} if component.url else None
    return PackageURL(
        component.ecosystem.value, namespace, name.strip() or "-", component.version, qualifiers
    ).to_string()


def _hashes(hashes: Iterable[str]) -> list[Json]:
    valid = filter(None, map(_HASH.fullmatch, sorted(set(hashes))))
    return [{"alg": f"SHA-{found[1]}", "content": found[2]} for found in valid]


def _licenses(text: str | None) -> list[Json]:
    if not text:
        return []
    expression = as_spdx(text)
    return [{"expression": expression} if expression else {"license": {"name": text[:MAX_EXPRESSION_LENGTH]}}]


def _references(kind: str, url: str | None) -> list[Json]:
    try:
        address = without_credentials(url or "")
    except ValueError:
        return []
    # What has no scheme and host, like Git's `user@host:path`, is valid only as an escaped path.
    start = found[0] if (found := _ORIGIN.match(address)) else ""
    return [{"type": kind, "url": start + quote(unquote(address[len(start) :]))}] if address else []


def _present(members: Json) -> Json:
    return {name: value for name, value in members.items() if value}
