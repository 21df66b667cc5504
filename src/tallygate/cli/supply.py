"""`tallygate supply`. It needs no gateway, and opens no database."""

import os
import re
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from tallygate import config, skills
from tallygate.app.apply import named_file
from tallygate.cli.findings import print_findings
from tallygate.cli.output import AlwaysJson, AsJson, note, print_json, visible
from tallygate.clients import yaml_edit
from tallygate.config.document import Document
from tallygate.config.loader import validate
from tallygate.config.manifests import Manifest
from tallygate.config.supply_chain import SupplyChain
from tallygate.core.errors import Conflict, Refusal, quoted
from tallygate.core.findings import verdict
from tallygate.supply import Subject, examine, signatures
from tallygate.supply.provenance import bare, check_claims
from tallygate.supply.readers import gather

group = typer.Typer()

Skill = Annotated[Path | None, typer.Argument(help="A skill's folder or archive.")]
Source = Annotated[Path | None, typer.Argument(help="A skill, a project's folder, or one dependency file.")]
Digest = Annotated[str | None, typer.Option(help="In place of a skill: the digest in a review's provenance.")]
Launch = Annotated[str, typer.Option(help="A server's command line, like 'npx -y NAME@1.2.3'.")]
ManifestFile = Annotated[Path | None, typer.Option("--manifest", help=f"Default: its {skills.MANIFEST}.")]
ConfigFile = Annotated[Path | None, typer.Option("--config", help="Default: tallygate.yaml, if there.")]


@group.command()
def keygen(
    file: Annotated[Path, typer.Argument(help="Where to write the private key.")], as_json: AsJson = False
) -> None:
    """Make a publisher's Ed25519 key, and print its public half."""
    private, public = signatures.new_key()
    try:
        with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as new:
            new.write(private)
    except FileExistsError:
        raise Conflict(f"{file} is already there", hint="name another file") from None
    if as_json:
        return print_json({"file": str(file), "public_key": public})
    note(f"Wrote {file}. Operators list this public key in supply_chain.publishers.NAME.keys:")
    return typer.echo(public)


@group.command()
def sign(
    key: Annotated[Path, typer.Option(help="The private key, from `keygen`.")],
    skill: Skill = None,
    digest: Digest = None,
    manifest: ManifestFile = None,
    as_json: AsJson = False,
) -> None:
    """Sign an artifact's digest and manifest, and write the signature into the manifest."""
    subject, claims = _signable(skill, digest, manifest)
    file = manifest or (skill or Path()) / skills.MANIFEST
    if not file.is_file():
        raise Refusal(f"there is no manifest file {file}", hint="sign a skill's folder, or give --manifest")
    signature = signatures.sign(subject.digest, claims, key.read_bytes())
    text = file.read_text("utf-8-sig")
    if claims.signature:
        file.write_text(text.replace(claims.signature, signature), "utf-8")
    else:
        file.write_text(yaml_edit.add(text, (), {"signature": signature}), "utf-8")
    if as_json:
        print_json({"file": str(file), "digest": subject.digest, "signature": signature})
    else:
        typer.echo(f"Signed {subject.digest}. The signature is in {file}.")


@group.command()
def statement(
    skill: Skill = None, digest: Digest = None, manifest: ManifestFile = None, _as_json: AlwaysJson = False
) -> None:
    """Print the exact bytes that a signature covers, for Sigstore or a hardware key to sign."""
    subject, claims = _signable(skill, digest, manifest)
    typer.echo(signatures.statement(subject.digest, claims).decode(), nl=False)


@group.command()
def verify(
    skill: Skill = None,
    digest: Digest = None,
    manifest: ManifestFile = None,
    file: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Fail unless a publisher in the config has signed this content and manifest."""
    subject, claims = _signable(skill, digest, manifest)
    settings = supply_settings(file).model_copy(update={"require_signature": True})
    signer, findings = signatures.check_signature(subject.digest, claims, settings)
    if findings:
        raise Refusal(findings[0].message, code=findings[0].rule)
    if as_json:
        print_json({"digest": subject.digest, "signer": signer})
    else:
        typer.echo(visible(f"{signer} signed {subject.digest}."))


@group.command()
def sbom(
    path: Source = None,
    launch: Launch = "",
    manifest: ManifestFile = None,
    digest: Digest = None,
    _as_json: AlwaysJson = False,
) -> None:
    """Print a CycloneDX list of the packages that an artifact uses."""
    result = examine(_subject(path, launch, manifest, digest), SupplyChain())
    for finding in result.findings:
        if finding.rule == "unreadable_dependencies":
            raise Refusal(visible(f"{finding.place}: {finding.message}"), code=finding.rule)
        if finding.rule == "unread_lock_file":
            note(visible(f"{finding.place}: {finding.message}"))
    print_json(result.sbom)


@group.command()
def check(
    path: Source = None,
    launch: Launch = "",
    manifest: ManifestFile = None,
    digest: Digest = None,
    previous: Annotated[
        Path | None, typer.Option(help="The manifest of the version that it replaces.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on `review` as well as `block`.")] = False,
    file: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Check an artifact's signature, pins, names, licences and known vulnerabilities."""
    subject = _subject(path, launch, manifest, digest)
    if previous:
        subject = replace(subject, previous=_manifest(previous))
    result = examine(subject, supply_settings(file))
    outcome, count = verdict(result.findings), len(result.sbom["components"])
    if as_json:
        print_json(
            {"verdict": outcome, "findings": result.findings, "components": count, "signer": result.signer}
        )
    else:
        print_findings(result.findings)
        typer.echo(f"Verdict: {outcome}. Components: {count}.")
    if outcome == "block" or (strict and outcome == "review"):
        raise typer.Exit(1)


def supply_settings(file: Path | None) -> SupplyChain:
    return config.load_section("supply_chain", named_file(file)).supply_chain


def _subject(path: Path | None, launch: str, manifest: Path | None, digest: str | None = None) -> Subject:
    if not (path or launch or digest):
        raise Refusal("there is nothing to look at", hint="name a folder or a file, or give --launch")
    if digest and not re.fullmatch(r"[0-9a-f]{64}", bare(digest)):
        raise Refusal(f"{quoted(digest)} is not a SHA-256 in hex")
    try:
        command = shlex.split(launch)
    except ValueError as error:
        raise Refusal(f"--launch cannot be split into arguments: {error}") from None
    subject = Subject("command", "", launch=command)
    if path and (skills.is_skill(path) or path.name.endswith((".zip", ".skill", ".tar.gz", ".tgz"))):
        if digest:
            raise Refusal("a skill's digest comes from its files", hint="leave out --digest")
        bundle = skills.read(path)
        subject = Subject(
            bundle.folder or path.name,
            bundle.digest,
            bundle.manifest(),
            files=bundle.files,
            launch=command,
            always_confined=True,
        )
    elif path:
        subject = Subject(path.resolve().name, "", files=gather(path), launch=command)
    claims = _manifest(manifest) if manifest else subject.manifest
    if (
        claims
        and not (digest or subject.digest)
        and (claims.digest or claims.signature or claims.sigstore_bundle)
    ):
        raise Refusal("the manifest vouches for a digest, and only a skill has its own", hint="give --digest")
    return replace(subject, digest=bare(digest or subject.digest), manifest=claims)


def _signable(skill: Path | None, digest: str | None, manifest: Path | None) -> tuple[Subject, Manifest]:
    subject = _subject(skill, "", manifest, digest) if skill or digest else Subject("", "")
    if not subject.digest:
        raise Refusal("there is no digest to go by", hint="name a skill's folder, or give --digest")
    claims = subject.manifest or Manifest()
    for finding in check_claims(subject.digest, claims, subject.files):
        if verdict([finding]) == "block":
            raise Refusal(visible(f"{finding.place}: {finding.message}"), code=finding.rule)
    return subject, claims


def _manifest(file: Path) -> Manifest:
    return validate(Document(file, None), Manifest)
