"""Values, errors and parsers that every other package shares. Nothing here does I/O."""
