"""A *pack* is a set of ready-made contracts: for a well-known MCP server, or for an agent's own tools.

`library` reads the packs. `local` finds the contract of a tool that runs in an agent's process.
"""
