"""Reads one section of the config file, for a command that needs no installation."""

from pathlib import Path

from tallygate import config


def only(name: str, path: Path | None) -> config.Config:
    """The rest of the file is skipped, so its variables need not be set. With no file, the defaults."""
    return config.load(path, skip=config.Config.model_fields.keys() - {name}) if path else config.Config()
