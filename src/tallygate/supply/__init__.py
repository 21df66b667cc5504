"""Checks where an artifact comes from, and what it is made of."""
