"""Signals that someone is planting content in knowledge or memory. They raise alerts and block nothing.

Make a *sketch* of each new item outside the transaction, and give it to `note_added` inside. Give each
search's results to `note_hits`. A *window* is an hour of either. A store's *first load* lasts until
additions pause for a window, and teaches what is usual. What is kept has a fixed size and none of the text.
"""

from tallygate.poisoning.additions import note_added
from tallygate.poisoning.hits import note_hits
from tallygate.poisoning.signals import Store
from tallygate.poisoning.sketches import Sketch, sketch

__all__ = ["Sketch", "Store", "note_added", "note_hits", "sketch"]
