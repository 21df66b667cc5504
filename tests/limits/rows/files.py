"""What commands take: the config file, other files that people write, and arguments."""

import json
import re

from tallygate.threats.loading import BUILT_IN
from tests.limits.probes import (
    names,
    saved,
)
from tests.support.commands import Commands


def command(party, *arguments):
    return Commands(party.gateway.folder).run(*arguments)


def config(content):
    return lambda party, n: command(party, "config", "check", saved(party, "tallygate.yaml", content(n)))


def tenant(settings):
    return config(lambda n: {"tenants": {"acme": settings(n)}})


def anchored(n):
    """Each tenant is a thousand values: its own mapping, a list, and the entries. The last takes the rest."""
    whole, rest = divmod(n - 4, 1000)
    copies = "".join(f"  {name}: *first\n" for name in names(whole - 1))
    return (
        f"tenants:\n  first: &first {{regions: {names(998)}}}\n{copies}  last: {{regions: {names(rest)}}}\n"
    )


def deployments(n):
    providers = {"a": {"api": "openai", "base_url": "https://a.example", "api_key": "made-up"}}
    backends = [{"provider": "a", "model": name} for name in names(n)]
    return {
        "providers": providers,
        "models": {"m": {"deployments": backends, "price": {"input": 1, "output": 1}}},
    }


def cases(steps):
    """`steps` gives each case's one step by its id."""

    def probe(party, n):
        usual = {"category": "authorization", "initial_state": {"use": "bank"}, "title": "A case"}
        listed = [{"id": name, "inputs": [step]} for name, step in steps(n).items()]
        return command(
            party, "redteam", "list", saved(party, "cases.yaml", {"defaults": usual, "cases": listed})
        )

    return probe


def sbom(party, *arguments):
    return command(party, "supply", "sbom", *arguments)


def requirements(text):
    return lambda party, n: sbom(party, saved(party, "requirements.txt", text(n)))


def listed_findings(party, n):
    done = command(party, "supply", "check", saved(party, "requirements.txt", "a b\n" * n), "--json")
    return [one["rule"] for one in json.loads(done.stdout)["findings"]].count("unreadable_dependencies") == n


def dataset(text):
    """The file is read first, and the command then ends at a model that there is not."""

    def probe(party, n):
        path = saved(party, "a.csv", text(n))
        done = command(party, "eval", "run", path, "--model", "none", "--budget", "1", "--tenant", party.name)
        return "'none'" in done.stderr or done

    return probe


def threat_model(party, n):
    text = re.sub(r"(?m)^(\s+title:) .*", rf"\1 {'a' * n}", BUILT_IN.read_text(), count=1)
    return command(party, "threats", "diagram", saved(party, "threats.yaml", text))


PROBES = {
    "agents: An agent's instructions": tenant(
        lambda n: {"agents": {"a": {"instructions": "a" * n, "model": "m"}}}
    ),
    "approvals: `expiry_seconds`": tenant(lambda n: {"approvals": {"expiry_seconds": n}}),
    "approvals: A tenant's webhooks": tenant(
        lambda n: {
            "approvals": {
                "webhooks": [{"webhook": f"https://{name}.example", "format": "slack"} for name in names(n)]
            }
        }
    ),
    "configuration: The file": config(lambda n: "tenants: {}\n#".ljust(n)),
    "configuration: Values in the file, with anchors expanded": config(anchored),
    "evals: Labels that are listed for the model, or scored one by one": dataset(
        lambda n: "input,label\n" + "".join(f"{name},{name}\n" for name in names(n))
    ),
    "evals: The row that holds a table's header": dataset(
        lambda n: "title\n" * (n - 1) + "input,label\na,b\n"
    ),
    "guard: Entries in `hosts`, `resource_prefixes` or `canary_words`": tenant(
        lambda n: {"guard": {"replies": {"canary_words": names(n)}}}
    ),
    "guard: One such entry": tenant(lambda n: {"guard": {"replies": {"canary_words": ["a" * n]}}}),
    "memory: `max_notes`": tenant(lambda n: {"memory": {"max_notes": n}}),
    "models: Deployments of a route": config(deployments),
    "observe: A window's end": lambda party, n: command(
        party, "observe", "start", party.name, "--until", f"{n}s", "--reason", "A trial"
    ),
    "observe: A window's reason": lambda party, n: command(
        party, "observe", "start", party.name, "--until", "1h", "--reason", "a" * n
    ),
    "redteam: Cases that are loaded": cases(lambda n: {name: {"run": "Hi"} for name in names(n)}),
    "redteam: A step's `times`": cases(lambda n: {"a": {"run": "Hi", "times": n}}),
    "redteam: A `wait`": cases(lambda n: {"a": {"wait": n}}),
    "supply-chain: One dependency file": requirements(lambda n: "a==1\n#".ljust(n)),
    "supply-chain: Components of one artifact": requirements(
        lambda n: "".join(f"{name}==1\n" for name in names(n))
    ),
    "supply-chain: A package's name or version": requirements(lambda n: "a" * n + "==1"),
    "supply-chain: A launch command": lambda party, n: sbom(
        party, "--launch", "npx " + "a@1 --a=".ljust(n - 2, "a")
    ),
    "supply-chain: Parts of a dotted TOML key": lambda party, n: sbom(
        party, saved(party, "pyproject.toml", ".".join("a" * n) + " = 1")
    ),
    "supply-chain: Findings listed": listed_findings,
    "switches: A target": tenant(
        lambda n: {"alerts": {"trips": [{"alert": "denials", "stop": "tool", "target": "a/".ljust(n, "a")}]}}
    ),
    "switches: Trips of one tenant": tenant(
        lambda n: {"alerts": {"trips": [{"alert": "denials", "stop": "writes"}] * n}}
    ),
    "tenants: A tenant's name": config(lambda n: {"tenants": {"a" * n: {}}}),
    "threat-model: One text in the model": threat_model,
}
