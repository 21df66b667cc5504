"""The programs that fetch a package and run it, and how each reads its arguments."""

from collections.abc import Sequence
from dataclasses import dataclass

from tallygate.supply.components import Ecosystem

Options = list[tuple[str, str]]


@dataclass(frozen=True)
class Launcher:
    ecosystem: Ecosystem
    #: Its options that take no value. Any other takes one, unless an option follows it.
    switches: str
    #: Options that name the package, which makes the first argument a program inside it.
    instead: tuple[str, ...] = ()
    #: Options that name further packages.
    beside: tuple[str, ...] = ()
    #: False if the first argument is a local program.
    fetches_first: bool = True

    def split(self, arguments: Sequence[str]) -> tuple[Options, list[str]]:
        """Its own options, and the arguments from the first that is not one."""
        options: Options = []
        rest = list(reversed(arguments))
        while rest and rest[-1].startswith("-"):
            option, equals, value = rest.pop().partition("=")
            if option == "--":
                break
            if not (equals or self._is_switch(option)) and rest and not rest[-1].startswith("-"):
                value = rest.pop()
            options.append((option, value))
        return options, rest[::-1]

    def _is_switch(self, option: str) -> bool:
        # A longer word after one dash is several switches, as in `-it`, or has its value attached.
        joined = len(option) > 2 and not option.startswith("--")
        return joined or option.startswith("--no-") or option in self.switches.split()


_NPX = Launcher(
    Ecosystem.NPM,
    "-y --yes -n --no -q --quiet -s --silent --verbose --offline --prefer-offline --prefer-online --bun -f "
    "--force --ignore-scripts --ignore-existing --legacy-peer-deps --workspaces -g --global",
    instead=("-p", "--package"),
)
_UV_SWITCHES = (
    "-q --quiet -v --verbose -n --isolated --offline --refresh -U --upgrade --reinstall --native-tls "
    "--locked --system-certs --managed-python --compile-bytecode --preview --all-extras --all-groups "
    "--frozen --active --exact --lfs -s --script -m --module"
)
_UVX = Launcher(Ecosystem.PYPI, _UV_SWITCHES, instead=("--from",), beside=("-w", "--with"))
_CONTAINER = Launcher(
    Ecosystem.IMAGE,
    "-i --interactive -t --tty -d --detach --rm --init --privileged --read-only -P --publish-all -q --quiet "
    "--sig-proxy --oom-kill-disable --disable-content-trust --use-api-socket --replace --rmi -D --debug "
    "--tls --tlsverify --remote",
)

#: By program, then by the subcommand that launches.
LAUNCHERS: dict[str, dict[tuple[str, ...], Launcher]] = {
    **{program: {(): _NPX} for program in ("npx", "pnpx", "bunx")},
    "npm": {("exec",): _NPX, ("x",): _NPX},
    "bun": {("x",): _NPX},
    "pnpm": {("dlx",): _NPX},
    "yarn": {("dlx",): _NPX},
    "uvx": {(): _UVX},
    "uv": {
        ("tool", "run"): _UVX,
        ("run",): Launcher(Ecosystem.PYPI, _UV_SWITCHES, beside=_UVX.beside, fetches_first=False),
    },
    "pipx": {
        ("run",): Launcher(
            Ecosystem.PYPI,
            "-q --quiet -v --verbose -e --editable --path --pypackages --system-site-packages --global "
            "--fetch-missing-python",
            instead=("--spec",),
            beside=("--with",),
        )
    },
    **{
        program: {("run",): _CONTAINER, ("container", "run"): _CONTAINER}
        for program in ("docker", "podman", "nerdctl")
    },
}
