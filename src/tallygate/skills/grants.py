"""What a skill's scripts are allowed. Nothing of this machine is granted on a tenant's word."""

from tallygate.config.manifests import Filesystem, Permissions
from tallygate.config.sandbox import Profile
from tallygate.core.callers import COMMAND_LINE
from tallygate.core.errors import Forbidden, Refusal, quoted
from tallygate.registry import Version
from tallygate.registry.artifacts import name_of
from tallygate.sandbox.domains import Domains


def check(permissions: Permissions, *, by_operator: bool) -> None:
    paths = permissions.filesystem.read + permissions.filesystem.write
    if (paths or permissions.secrets) and not by_operator:
        raise Forbidden(
            "only a skill that the operator has added and approved can be given files or secrets",
            code="operator_only",
            hint="take them out of the manifest, or ask the operator to use `tallygate skill add`",
        )
    for path in paths:
        if not path.startswith(("/", "~/")):
            raise Refusal(f"the file permission {quoted(path)} is not a full path")
    for name in permissions.secrets:
        if name.startswith("TALLYGATE_"):
            raise Forbidden(f"{quoted(name)} is the gateway's own, and no skill can be given it")
    Domains(permissions.network)


def has_effects(permissions: Permissions | None) -> bool:
    return permissions is not None and bool(permissions.network or permissions.filesystem.write)


def granted(version: Version, profile: Profile) -> tuple[Permissions, Profile]:
    """The profile loses whatever would let a script reach further than its reviewer saw."""
    by_operator = version.content["added_by"] == "operator" and version.reviewer == name_of(COMMAND_LINE)
    permissions = version.permissions or Permissions()
    check(permissions, by_operator=by_operator)
    narrowed: dict[str, object] = {"network": [], "filesystem": Filesystem(read=profile.filesystem.read)}
    if not by_operator:
        narrowed |= {"filesystem": Filesystem(), "env": {}, "allow_networks": []}
    return permissions, profile.model_copy(update=narrowed)
