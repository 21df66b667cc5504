"""Most objects here live for good or die by reference count, so the cycle collector has little to find."""

import atexit
import gc


def collect_seldom() -> None:
    """Call it before the imports, of which collections would otherwise take a sixth."""
    gc.set_threshold(50_000, 20, 20)
    atexit.register(gc.freeze)
