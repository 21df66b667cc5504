"""Most objects here live for good or die by reference count, so the cycle collector has little to find."""

import atexit
import ctypes
import gc

RETURN_SECONDS = 30


def collect_seldom() -> None:
    """Call it before the imports, of which collections would otherwise take a sixth."""
    # The older generations follow soon: a pause lasts about a second for each million dead objects.
    gc.set_threshold(50_000, 2, 5)
    atexit.register(gc.freeze)


def settle() -> None:
    """After a start or a late load: frees what only it needed, and spares the rest later collections."""
    gc.collect()
    gc.freeze()
    return_freed_memory()


def return_freed_memory() -> None:
    """glibc keeps what a burst of large requests has freed until it is asked. Only glibc has this call."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
