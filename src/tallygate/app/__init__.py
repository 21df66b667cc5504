"""Assembly: opens the store, applies the config file, and wires the packages into a server.

An *installation* is what any process opens, a command's too. A *worker* adds what serving needs. Each
area of the product has a module here whose `assemble` adds that area to a worker.
"""
