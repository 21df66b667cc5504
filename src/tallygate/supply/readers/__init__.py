"""Reads components out of an artifact's files and launch command, without running either."""

from tallygate.supply.readers.files import read_files
from tallygate.supply.readers.folders import gather
from tallygate.supply.readers.launches import read_launch

__all__ = ["gather", "read_files", "read_launch"]
