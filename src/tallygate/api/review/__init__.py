"""The page behind each review link.

It sets no cookie: a browser would send one to every port of this host, an agent's dev server included.
Signing in gives a *ticket* for one request, kept in the form, so a forged request carries no authority.
"""

from tallygate.api.review.routes import router

__all__ = ["router"]
