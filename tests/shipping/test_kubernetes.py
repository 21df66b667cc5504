"""These read the manifests. Nothing is sent to any address."""

from itertools import product

import pytest

from tallygate.app.server import DRAIN_SECONDS
from tests.shipping.manifests import Pod, allowed, every, selects, template

GATEWAY = Pod("tallygate", template("Deployment")["metadata"]["labels"])
MIGRATION = Pod("tallygate", template("Job")["metadata"]["labels"])
DNS = Pod("kube-system", {"k8s-app": "kube-dns"})
PLACES = {
    "gateway": GATEWAY,
    "migration": MIGRATION,
    "dns": DNS,
    "agent": Pod("agents"),
    "agent labelled as the gateway": Pod("agents", GATEWAY.labels),
    "stranger labelled as the gateway": Pod("default", GATEWAY.labels),
    "stranger labelled as dns": Pod("default", DNS.labels),
    "system": Pod("kube-system"),
    "ingress": Pod("ingress", namespace_labels={"tallygate/client": "true"}),
    "upstream": Pod("tools", namespace_labels={"tallygate/upstream": "true"}),
    "public": "203.0.113.7",
    "public v6": "2001:db8::7",
    "private": "10.0.0.7",
    "private v6": "fd00::7",
    "link-local": "169.254.0.7",
}
PORTS = list(product((22, 53, 80, 443, 5432, 8700), ("TCP", "UDP")))
NAME_SERVICE = {("dns", 53, "TCP"), ("dns", 53, "UDP")}


def reached_from(source):
    return {
        (name, *port) for name, place in PLACES.items() for port in PORTS if allowed(source, place, *port)
    }


def reaching(target):
    return {
        (name, *port) for name, place in PLACES.items() for port in PORTS if allowed(place, target, *port)
    }


@pytest.mark.parametrize("labels", [{}, GATEWAY.labels, DNS.labels])
def test_an_agent_reaches_only_the_gateway_and_dns_whatever_its_labels(labels):
    assert reached_from(Pod("agents", labels)) == {("gateway", 8700, "TCP"), *NAME_SERVICE}


def test_only_clients_reach_the_gateway_and_nothing_reaches_an_agent():
    clients = ("agent", "agent labelled as the gateway", "ingress")
    assert reaching(GATEWAY) == {(name, 8700, "TCP") for name in clients}
    assert reaching(Pod("agents")) == reaching(MIGRATION) == set()


def test_beyond_a_database_and_dns_the_gateway_reaches_only_upstreams_and_public_https():
    basics = reached_from(MIGRATION)
    assert {way for way in basics if way[1:] != (5432, "TCP")} == NAME_SERVICE
    assert ("private", 5432, "TCP") in basics
    assert reached_from(GATEWAY) == basics | {
        ("public", 443, "TCP"),
        ("public v6", 443, "TCP"),
        *(("upstream", *port) for port in PORTS),
    }


@pytest.mark.parametrize("kind", ["Deployment", "Job"])
def test_pods_keep_to_the_restricted_standard_that_their_namespace_enforces(kind):
    levels = {each["metadata"]["labels"]["pod-security.kubernetes.io/enforce"] for each in every("Namespace")}
    pod = template(kind)["spec"]
    assert levels == {"restricted"}
    assert pod["securityContext"] == {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    assert not {"hostNetwork", "hostPID", "hostIPC"} & set(pod)
    assert pod["automountServiceAccountToken"] is False
    assert all(
        set(volume) <= {"name", "emptyDir", "secret", "configMap"} for volume in pod.get("volumes", [])
    )
    for container in pod["containers"] + pod.get("initContainers", []):
        assert container["securityContext"] == {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        }


def test_a_pod_has_time_to_drain():
    pod = template("Deployment")["spec"]
    (delay,) = (e["value"] for e in pod["containers"][0]["env"] if e["name"] == "TALLYGATE_DRAIN_DELAY")
    assert pod["terminationGracePeriodSeconds"] > int(delay) + DRAIN_SECONDS


def test_the_service_and_the_disruption_budget_cover_only_the_gateway():
    (service,), (budget,) = every("Service"), every("PodDisruptionBudget")
    for selector in ({"matchLabels": service["spec"]["selector"]}, budget["spec"]["selector"]):
        assert selects(selector, GATEWAY.labels)
        assert not selects(selector, MIGRATION.labels)


def test_only_the_migration_has_the_owners_url():
    assert "tallygate-owner" in str(template("Job"))
    assert "tallygate-owner" not in str(template("Deployment"))
