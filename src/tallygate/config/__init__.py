"""The operator's YAML file: its schema, and a reader that says where each mistake is."""

from tallygate.config.loader import ConfigError, Problem, load, load_section
from tallygate.config.schema import Config, Deployment

__all__ = ["Config", "ConfigError", "Deployment", "Problem", "load", "load_section"]
