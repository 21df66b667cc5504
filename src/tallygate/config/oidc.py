"""Settings for a tenant's identity provider."""

from tallygate.config.fields import Section


class Oidc(Section):
    """An OpenID Connect provider whose tokens the gateway accepts."""
