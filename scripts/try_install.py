"""Tries a Tallygate that is installed with no extras, away from the checkout. `check-install` runs it."""

import json
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.console.people import Person
from tests.support.provider import PROVIDER_KEY, Turn, provider

#: The only modules that may fail to import, with what each misses. Their callers name the extra.
OPTIONAL = {
    "tallygate.knowledge.formats.css": "tinycss2",
    "tallygate.knowledge.formats.html": "selectolax",
    "tallygate.knowledge.formats.pdf": "pypdfium2",
    "tallygate.knowledge.formats.word": "docx",
    "tallygate.supply.bundles": "sigstore",
    "tallygate.telemetry.otlp": "opentelemetry",
    "tallygate.testing.plugin": "pytest",
}
_IMPORT_ALL = """
import importlib, importlib.metadata, json

missing = {}
for file in importlib.metadata.files("tallygate"):
    # Alembic runs env.py as a script.
    if file.suffix == ".py" and file.parts[-2:] != ("migrations", "env.py"):
        name = ".".join(file.with_suffix("").parts).removesuffix(".__init__")
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            missing[name] = error.name.partition(".")[0]
print(json.dumps(missing))
"""
#: A config that needs each extra.
_NEEDING = {
    "azure": {"providers": {"a": {"api": "azure", "base_url": "https://azure.example", "entra": {}}}},
    "bedrock": {"providers": {"a": {"api": "bedrock", "region": "eu-west-1"}}},
    "vertex": {
        "providers": {"a": {"api": "vertex", "google": {"project": "acme-ai"}, "region": "europe-west1"}}
    },
    "s3": {"checkpoints": {"s3": {"bucket": "acme", "region": "eu-west-1", "lock_days": 1}}},
}


class Install:
    def __init__(self, venv: Path, folder: Path) -> None:
        self.folder = folder
        self._env = {"PATH": f"{venv / 'bin'}:/usr/bin:/bin", "HOME": str(folder)}

    def start(self, *command: str, **env: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            command, cwd=self.folder, env=self._env | env, stdout=subprocess.PIPE, text=True
        )

    def output(self, *command: str, status: int = 0, **env: str) -> str:
        done = subprocess.run(
            command, cwd=self.folder, env=self._env | env, capture_output=True, text=True, check=False
        )
        said = done.stdout + done.stderr
        expect(done.returncode == status, f"{' '.join(command[:2])} exited with {done.returncode}: {said}")
        return done.stdout


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        sys.exit(f"error: {otherwise}")


def imports(install: Install) -> None:
    missing = json.loads(install.output("python", "-c", _IMPORT_ALL))
    expect(missing.items() <= OPTIONAL.items(), f"these modules miss a library: {missing}")


def extras(install: Install) -> None:
    def names(extra: str, *command: str, **env: str) -> None:
        said = install.output("tallygate", *command, "--json", status=1, **env)
        expect(f"'{extra}' extra" in said, f"{extra} is not named in {said}")

    for extra, config in _NEEDING.items():
        (install.folder / "needs.yaml").write_text(json.dumps(config))
        names(extra, "config", "check", TALLYGATE_CONFIG="needs.yaml")
    names(
        "postgres", "database", "migrate", TALLYGATE_DATABASE_URL=f"postgresql:///none?host={install.folder}"
    )
    (install.folder / "tallygate.yaml").write_text("tenants: {acme: {knowledge: {}}}")
    (install.folder / "page.html").write_text("<p>Refunds take a week.</p>")
    names("documents", "knowledge", "add", "acme", "page.html")


def serve(install: Install) -> None:
    with provider() as model:
        model.respond = lambda _: Turn("Installed.")
        vendor = {"OPENAI_API_KEY": PROVIDER_KEY, "OPENAI_BASE_URL": f"{model.url}/v1"}
        with install.start("tallygate", "serve", "--port", "0", "--json", **vendor) as gateway:
            try:
                started = json.loads(gateway.stdout.readline())
                with Person(started["url"]) as user:
                    user.read(f"{started['url']}/readyz")
                    _chat(user, started["url"], started["key"])
                    _console(user, started["url"], install.output("tallygate", "console", "default").strip())
            finally:
                gateway.terminate()
    install.output("tallygate", "audit", "verify")


def _chat(user: Person, url: str, key: str) -> None:
    body = {"model": "gpt-5-mini", "messages": [{"role": "user", "content": "Hello"}]}
    reply = user.post(f"{url}/v1/chat/completions", json=body, headers={"authorization": f"Bearer {key}"})
    expect(reply.is_success and "Installed." in reply.text, f"a model call gave {reply.text}")


def _console(user: Person, url: str, link: str) -> None:
    found = re.search(r'src="([^"]*htmx[^"]*)"', user.enter(link).read("keys"))
    expect(found, "a console page does not load htmx")
    expect("var htmx" in user.read(url + found[1]), f"{found[1]} is not htmx")


def demo(install: Install) -> None:
    install.output("tallygate", "demo", "--once")


if __name__ == "__main__":
    for check in (imports, extras, serve, demo):
        with TemporaryDirectory() as folder:
            check(Install(Path(sys.argv[1]), Path(folder)))
        sys.stdout.write(f"  ok  {check.__name__}\n")
