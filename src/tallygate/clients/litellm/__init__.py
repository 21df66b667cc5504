"""Reads a LiteLLM proxy's config, and an export of its database, into a plan for the gateway.

A *block* is a part of those files that remembers which of its settings were taken. Whatever is left in one is
listed in the plan, so a setting that nobody here has heard of cannot be dropped in silence.
"""
