"""The control API. Each module's `router` takes the services that it is a thin view of.

The tenant always comes from the credential. Every route names its scope with `access.require`.
"""
