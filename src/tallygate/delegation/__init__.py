"""Tasks that are handed to other agents."""
