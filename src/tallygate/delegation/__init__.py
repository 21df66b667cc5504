"""The remote agents that a tenant's own may delegate to, and the tasks that come of it.

A *remote* is an agent's address and settings. A *peer* is a remote with its approved card. A *task* is the
gateway's record of one message and the work that it began: its ids are the gateway's own, and stand for the
agent's. Its *owner* is the user, or with none the credential. A *callback* is an agent's news of a task,
and a *notice* is the gateway's news of one for its owner.
"""
