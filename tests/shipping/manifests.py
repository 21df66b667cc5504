"""The Kubernetes manifests, and what their network policies allow by the rules of the API."""

from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network
from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "deploy" / "kubernetes"
_YAML = YAML(typ="safe")
OBJECTS = [
    document
    for name in _YAML.load(FOLDER / "kustomization.yaml")["resources"]
    for document in _YAML.load_all(FOLDER / name)
]


def every(kind):
    return [each for each in OBJECTS if each["kind"] == kind]


def template(kind):
    (only,) = every(kind)
    return only["spec"]["template"]


def selects(selector, labels):
    assert set(selector) <= {"matchLabels"}, "no other kind of selector is understood here"
    return selector.get("matchLabels", {}).items() <= labels.items()


@dataclass(frozen=True)
class Pod:
    namespace: str
    labels: dict = field(default_factory=dict)
    #: For a namespace that the manifests do not make.
    namespace_labels: dict = field(default_factory=dict)


def allowed(source, target, port, protocol="TCP"):
    """Each end is a `Pod`, or an address outside the cluster."""
    return _lets(source, "egress", "to", target, port, protocol) and _lets(
        target, "ingress", "from", source, port, protocol
    )


def _lets(pod, direction, side, other, port, protocol):
    policies = [
        policy["spec"]
        for policy in every("NetworkPolicy")
        if isinstance(pod, Pod)
        and policy["metadata"]["namespace"] == pod.namespace
        and selects(policy["spec"]["podSelector"], pod.labels)
        and direction.title() in policy["spec"]["policyTypes"]
    ]
    return not policies or any(
        (not rule.get(side) or any(_is(other, peer, pod.namespace) for peer in rule[side]))
        and (not rule.get("ports") or any(_has(ports, port, protocol) for ports in rule["ports"]))
        for policy in policies
        for rule in policy.get(direction, [])
    )


def _has(ports, port, protocol):
    assert set(ports) == {"protocol", "port"}, "no other form of port is understood here"
    return (ports["protocol"], ports["port"]) == (protocol, port)


def _is(other, peer, namespace):
    if not isinstance(other, Pod):
        block = peer.get("ipBlock")
        return block and _within(other, [block["cidr"]]) and not _within(other, block.get("except", []))
    if "ipBlock" in peer or not selects(peer.get("podSelector", {}), other.labels):
        return False
    if "namespaceSelector" not in peer:
        return other.namespace == namespace
    made = {each["metadata"]["name"]: each["metadata"]["labels"] for each in every("Namespace")}
    labels = made.get(other.namespace, other.namespace_labels)
    return selects(peer["namespaceSelector"], labels | {"kubernetes.io/metadata.name": other.namespace})


def _within(address, networks):
    return any(ip_address(address) in ip_network(network) for network in networks)
