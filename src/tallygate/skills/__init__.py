"""Reviewed SKILL.md folders."""
