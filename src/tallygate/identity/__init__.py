"""Tenants, their keys and identity providers, and who a credential stands for."""

from tallygate.identity.authenticator import Authenticator
from tallygate.identity.keys import Grant, Key, Keys, NewKey
from tallygate.identity.principals import Rejected
from tallygate.identity.tenants import Tenant, Tenants

__all__ = ["Authenticator", "Grant", "Key", "Keys", "NewKey", "Rejected", "Tenant", "Tenants"]
