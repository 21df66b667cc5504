"""People who use the console over plain HTTP."""

import re

import httpx2

from tallygate.console.people import Invited, Role
from tallygate.console.sessions import Sessions
from tallygate.core.callers import COMMAND_LINE, SYSTEM
from tests.support.gateway import PLAIN_HTTP


def link(installation, url, tenant=SYSTEM, *roles, user=None):
    invited = Invited(tenant, tuple(map(Role, roles or ["operator"])), user)
    return Sessions(installation.secrets).invite(installation.database, COMMAND_LINE, invited, url).url


def hidden(text, name):
    return re.search(f'name="{name}" value="(.*?)"', text)[1]


def csrf(page):
    return hidden(page.text, "csrf")


class Person(httpx2.Client):
    """A browser with no script. Addresses are relative to the console."""

    def __init__(self, url):
        super().__init__(base_url=f"{url}/console/", follow_redirects=True, timeout=60, **PLAIN_HTTP)

    def enter(self, address, **form):
        """Signs in at a link, or at `sign-in` with a key."""
        self.csrf = csrf(self.post(address, data=form).raise_for_status())
        return self

    def read(self, address, **query):
        page = self.get(address, params=query or None)
        assert page.status_code == 200, page.text
        return page.text

    def submit(self, address, **form):
        return self.post(address, data={"csrf": self.csrf} | form)
