"""A job and its profile, checked and worked out into what either kind of sandbox is built from."""

import re
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tallygate.config.sandbox import Profile
from tallygate.core.errors import Refusal, TooLarge, quoted
from tallygate.sandbox import programs, view
from tallygate.sandbox.job import HOME, INPUTS, MB, WORKSPACE, Job
from tallygate.sandbox.view import Mount, View

MAX_INPUTS = 10_000
MAX_INPUT_DEPTH = 64
PROXY_PORT = 3128
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"

_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")


@dataclass(frozen=True)
class Plan:
    profile: Profile
    command: list[str]
    env: dict[str, str]
    cwd: str
    view: View
    #: Those on its loopback at which the gateway listens.
    ports: list[int]
    #: Host names that stand for its loopback, so that a forwarded server's certificate fits.
    names: list[str]
    #: None for a server or an agent, which has no limit on CPU time either.
    seconds: float | None


def make(job: Job, profile: Profile, seconds: float | None, held: ExitStack) -> Plan:
    granted = (profile.filesystem, job.permissions.filesystem)
    read: list[str | Path] = [path for paths in granted for path in paths.read]
    write = [path for paths in granted for path in paths.write]
    command, env, ports = list(job.command), _environment(job, profile), list(job.forwards)
    if not command or any("\0" in str(text) for text in (*command, *env.values(), *read, *write, job.cwd)):
        raise Refusal("the command is empty, or an argument, a path or a variable has a NUL in it")
    if job.from_host and not profile.container:
        program = programs.find(command[0])
        command[0] = str(program.path)
        read += program.files
        env["PATH"] = ":".join([*map(str, dict.fromkeys(program.search)), env["PATH"]])
    if profile.network or job.permissions.network:
        ports.append(PROXY_PORT)
        env |= dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{PROXY_PORT}") | {"NODE_USE_ENV_PROXY": "1"}
    seen = view.of(read, write, job.hidden)
    if job.inputs:
        _write_inputs(job, profile, folder := scratch(held) / "inputs")
        seen.mounts.append(Mount(folder, Path(INPUTS)))
    names = [host for host, _ in job.forwards.values()]
    return Plan(profile, command, env, job.cwd, seen, ports, names, seconds)


def scratch(held: ExitStack) -> Path:
    """A private folder on the host, which goes when the sandbox does."""
    folder = tempfile.TemporaryDirectory(prefix="tallygate-", ignore_cleanup_errors=True)
    return Path(held.enter_context(folder))


def _environment(job: Job, profile: Profile) -> dict[str, str]:
    secrets = {name: job.secrets[name] for name in job.permissions.secrets if name in job.secrets}
    own = {"HOME": HOME, "LANG": "C.UTF-8", "WORKSPACE": WORKSPACE, "INPUTS": INPUTS}
    env = {"PATH": SYSTEM_PATH, **own, **profile.env, **job.env, **secrets}
    for name in env:
        if not re.fullmatch(r"[^=\0]+", name):
            raise Refusal(f"{quoted(name)} cannot be the name of a variable")
    return env


def _write_inputs(job: Job, profile: Profile, folder: Path) -> None:
    if len(job.inputs) > MAX_INPUTS or sum(map(len, job.inputs.values())) > profile.disk_mb * MB:
        raise TooLarge(f"the inputs are over {MAX_INPUTS:,} files or {profile.disk_mb} MiB")
    for name, content in job.inputs.items():
        parts = PurePosixPath(name).parts
        if (
            not 0 < len(parts) <= MAX_INPUT_DEPTH
            or name.startswith("/")
            or ".." in parts
            or not name.isprintable()
        ):
            message = f"the input {quoted(name)} needs a plain relative path of up to {MAX_INPUT_DEPTH} parts"
            raise Refusal(message)
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        except OSError as error:
            raise Refusal(f"the input {quoted(name)} cannot be written: {error.strerror}") from None
    # The sandbox may run as another user, and the scratch folder keeps everyone else out.
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)
