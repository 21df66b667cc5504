"""Opens listening sockets on a sandbox's loopback, so that no relay has to run inside it."""

import socket
import subprocess
import sys
from collections.abc import Sequence

from tallygate.sandbox.job import NoSandbox

# Only a process with one thread can enter a user namespace. It has to, to enter the network's.
_HELPER = """
import _socket, ctypes, fcntl, os, sys
NS_GET_USERNS = 0xB701
network = os.open(f"/proc/{sys.argv[1]}/ns/net", os.O_RDONLY)
for namespace in fcntl.ioctl(network, NS_GET_USERNS), network:
    if ctypes.CDLL(None).setns(namespace, 0):
        sys.exit("its namespace cannot be entered")
gateway = _socket.socket(fileno=0)
for port in sys.argv[2:]:
    listener = _socket.socket()
    listener.bind(("127.0.0.1", int(port)))
    listener.listen(128)
    descriptor = bytes(ctypes.c_int(listener.fileno()))
    gateway.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptor)])
os._exit(0)
"""


def inside(pid: int, ports: Sequence[int]) -> dict[int, socket.socket]:
    if not ports:
        return {}
    ours, theirs = socket.socketpair()
    with ours, theirs:
        helper = [sys.executable, "-I", "-S", "-c", _HELPER, *map(str, (pid, *ports))]
        done = subprocess.run(helper, stdin=theirs.fileno(), capture_output=True, text=True, check=False)
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2]
            raise NoSandbox(f"the sandbox's network could not be set up: {cause}")
        return {port: socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0]) for port in ports}
