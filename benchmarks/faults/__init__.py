"""A seeded fault run against real processes. docs/faults.md has the method.

A *job* is one thing that a client wants done, named by a `ref` that both upstreams see. It takes one or more
*exchanges* with the gateway. An *effect* is a write or a model call that an upstream has entered in its own
ledger. An *episode* is a fault other than a kill, and an *outage* is an episode in which the store is down.
"""
