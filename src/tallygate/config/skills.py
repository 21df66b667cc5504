"""Settings for skills."""

from tallygate.config.sandbox import RunCode


class Skills(RunCode):
    """How skills' scripts are run. Where they may connect or write is for their manifests alone to say."""
