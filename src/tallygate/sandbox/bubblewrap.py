"""A sandbox on bubblewrap. Its command waits at a gate until the gateway has a hold on everything."""

import os
import signal
import socket
import subprocess
from contextlib import ExitStack, suppress

from tallygate.core import jsonio
from tallygate.sandbox import layout, listening, nobody, usage
from tallygate.sandbox.cell import ATTACHED, Streams, readable, required
from tallygate.sandbox.job import Limit, NoSandbox
from tallygate.sandbox.plan import Plan

START_SECONDS = 30

_FROM_TERMINAL = (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM)
#: By their paths, since the shell can name no descriptor above 9.
_GATE = 'echo >/proc/self/fd/{ready} && read _ </proc/self/fd/{go} && exec "$@"'
#: The command's process, after bubblewrap's own.
_COMMAND = "proc/2"
_HINT = "it needs bubblewrap 0.8 or later, and a kernel, container and AppArmor that allow user namespaces"


class Bubblewrap:
    """Make it on a thread that does nothing else: it dies with that thread. `held` closes what it opens."""

    def __init__(self, plan: Plan, streams: Streams, held: ExitStack) -> None:
        self._plan = plan
        self._held = held
        self._switched = nobody.prepare()
        self.listeners: dict[int, socket.socket] = {}
        with ExitStack() as ours:
            with ExitStack() as self._theirs:
                self._passed: list[int] = []
                info, ready, go = (self._pipe(ours, inward) for inward in (False, False, True))
                self._spawn(streams, info[1], _GATE.format(ready=ready[1], go=go[1]))
            try:
                if not (readable([ready[0]], START_SECONDS) and os.read(ready[0], 1)):
                    raise self._failure()
                self._take_hold(
                    jsonio.parse_object(os.read(info[0], 4096), "bubblewrap's report")["child-pid"]
                )
                os.write(go[0], b"\n")
            except BaseException:
                with self.child:
                    self.child.kill()
                raise

    def exceeded(self) -> Limit | None:
        return usage.exceeded(self._plan, self._proc, self._folders)

    def send_signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._command, number)

    def end(self) -> None:
        # The first process of a namespace takes all others with it, and is the last to go.
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._init, signal.SIGKILL)
        readable([self._init], None)

    def _spawn(self, streams: Streams, info: int, gate: str) -> None:
        plan, mounts = self._plan, self._plan.view.mounts
        launcher = [required("bwrap", "bubblewrap")]
        if self._switched:
            mounts = [nobody.staged(mount, number) for number, mount in enumerate(mounts)]
            launcher = [*nobody.SWITCH, *launcher]
        options = [*layout.options(plan, mounts, self._hand_over), "--info-fd", str(info)]
        inner = ["/usr/bin/prlimit", *layout.limits(plan), "--", "/bin/sh", "-c", gate, "sandbox"]
        if streams == ATTACHED:
            # bubblewrap would die of Ctrl-C, which is the command's to handle.
            signal.pthread_sigmask(signal.SIG_BLOCK, _FROM_TERMINAL)
            inner = ["/usr/bin/env", f"--default-signal={','.join(s.name for s in _FROM_TERMINAL)}", *inner]
        # Other users can read a command line, and bubblewrap itself would obey variables such as LD_PRELOAD.
        hidden = self._hand_over(b"".join(os.fsencode(option) + b"\0" for option in options))
        self.child = subprocess.Popen(
            [*launcher, "--args", hidden, "--", *inner, *plan.command],
            env={},
            cwd="/",
            bufsize=0,
            pass_fds=self._passed,
            start_new_session=streams != ATTACHED,
            stdin=streams.stdin,
            stdout=streams.stdout,
            stderr=streams.stderr,
        )

    def _take_hold(self, pid: int) -> None:
        self._init = self._hold(os.pidfd_open(pid))
        self._proc, self._command, *self._folders = (
            self._hold(os.open(f"/proc/{pid}/root/{path}", os.O_DIRECTORY))
            for path in ("proc", _COMMAND, *layout.THROW_AWAY)
        )
        self.workspace = self._folders[0]
        self.listeners = listening.inside(pid, self._plan.ports)
        for listener in self.listeners.values():
            self._held.enter_context(listener)
        for stream in filter(None, (self.child.stdin, self.child.stdout, self.child.stderr)):
            self._let_reopen(stream.fileno())

    def _failure(self) -> NoSandbox:
        self.child.kill()
        said = (self.child.communicate()[1] or b"").decode(errors="replace").strip().partition("\n")[0]
        hint = _HINT if "namespace" in said or "uid map" in said or "Unknown option" in said else None
        return NoSandbox(f"the sandbox could not be set up: {said or 'bubblewrap failed'}", hint=hint)

    def _pipe(self, ours: ExitStack, inward: bool) -> tuple[int, int]:
        """The gateway's end, and the sandbox's."""
        own, other = reversed(os.pipe()) if inward else os.pipe()
        ours.callback(os.close, own)
        self._let_reopen(own)
        return own, self._pass(other)

    def _hand_over(self, content: bytes) -> str:
        descriptor = self._pass(os.memfd_create("sandbox"))
        os.pwrite(descriptor, content, 0)
        return str(descriptor)

    def _pass(self, descriptor: int) -> int:
        self._theirs.callback(os.close, descriptor)
        self._passed.append(descriptor)
        return descriptor

    def _hold(self, descriptor: int) -> int:
        self._held.callback(os.close, descriptor)
        return descriptor

    def _let_reopen(self, pipe: int) -> None:
        """Only a pipe's owner can open it by a name such as /dev/stdout."""
        if self._switched:
            os.fchown(pipe, nobody.ID, nobody.ID)
