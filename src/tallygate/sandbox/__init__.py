"""Runs foreign code where it can reach nothing."""
