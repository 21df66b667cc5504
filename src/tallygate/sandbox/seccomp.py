"""The system calls that sandboxed code is refused. A call of another architecture kills the caller."""

import errno
import socket
import stat
import tempfile
import termios
from functools import cache

from tallygate.sandbox.job import NoSandbox

_FORBIDDEN = """
    ptrace process_vm_readv process_vm_writev pidfd_getfd kcmp
    mount umount2 pivot_root chroot unshare setns open_tree move_mount fsopen fsconfig fsmount fspick
    mount_setattr open_by_handle_at name_to_handle_at
    bpf perf_event_open userfaultfd keyctl add_key request_key fanotify_init modify_ldt
    init_module finit_module delete_module kexec_load kexec_file_load reboot swapon swapoff syslog
    acct quotactl iopl ioperm settimeofday clock_settime
"""
#: Programs fall back when a call seems to be missing. A filter cannot read the arguments of the first
#: line's, and the second line's hold memory that no quota would count.
_MISSING = """
    clone3 openat2 io_uring_setup io_uring_enter io_uring_register
    memfd_create memfd_secret shmget msgget
"""
#: Where each takes a file's mode. A set-id file in a writable folder would outlast the sandbox.
_MODES = {"chmod": 1, "fchmod": 1, "fchmodat": 2, "fchmodat2": 2, "creat": 1, "open": 2, "openat": 3}
_MODES |= {"mknod": 1, "mknodat": 2}
_CLONE_NEWUSER = 0x10000000
_INT = 0xFFFFFFFF


@cache
def program() -> bytes:
    try:
        import pyseccomp  # type: ignore[import-untyped]
    except (ImportError, RuntimeError, OSError):
        raise NoSandbox("libseccomp is not installed", hint="install the package libseccomp2") from None

    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)

    def refuse(call: str, *when: object, error: int = errno.EPERM) -> None:
        if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, call) != -1:
            rules.add_rule(pyseccomp.ERRNO(error), call, *when)

    def bits(argument: int, mask: int, value: int) -> object:
        return pyseccomp.Arg(argument, pyseccomp.MASKED_EQ, mask, value)

    for call in _FORBIDDEN.split():
        refuse(call)
    for call in _MISSING.split():
        refuse(call, error=errno.ENOSYS)
    for call, argument in _MODES.items():
        for bit in (stat.S_ISUID, stat.S_ISGID):
            refuse(call, bits(argument, bit, bit))
    refuse("clone", bits(0, _CLONE_NEWUSER, _CLONE_NEWUSER))
    # These type into the terminal, whose shell is outside.
    for request in (termios.TIOCSTI, termios.TIOCLINUX):
        refuse("ioctl", bits(1, _INT, request))
    # No network namespace holds the first, and the second is a door into the kernel that nothing here needs.
    for family in (socket.AF_VSOCK, socket.AF_ALG):
        refuse("socket", bits(0, _INT, family), error=errno.EAFNOSUPPORT)
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
