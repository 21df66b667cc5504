"""Reads what a model will be shown, before a reviewer does."""
