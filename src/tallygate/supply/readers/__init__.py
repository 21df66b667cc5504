"""Reads components out of an artifact's files and launch command, without running either."""

from tallygate.supply.readers.files import read_files, wanted
from tallygate.supply.readers.launches import read_launch

__all__ = ["read_files", "read_launch", "wanted"]
