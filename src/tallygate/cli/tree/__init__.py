"""What is known about the commands without importing them, for help, completion and dispatch.

`catalog.py` and `examples.txt` are written by hand. `commands.json` is made from them and from the commands
by `scripts/command-reference`. Only `build` imports more than the standard library at its top.
"""
