"""Most objects here live for good or die by reference count, so the cycle collector has little to find."""

import atexit
import ctypes
import gc


def collect_seldom() -> None:
    """Call it before the imports, of which collections would otherwise take a sixth."""
    gc.set_threshold(50_000, 20, 20)
    atexit.register(gc.freeze)


def settle() -> None:
    """After a server's start: frees what only the start needed, and spares the rest all later collections."""
    gc.collect()
    gc.freeze()
    # Only glibc has it, and keeps freed memory until it is asked.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
