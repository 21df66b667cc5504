"""Every page of the route table, in Chromium, with what the demo leaves in it."""

import re
from urllib.parse import urlsplit

import pytest

from tests.console import routes

pytestmark = pytest.mark.long


def name_of(page):
    return "-".join(re.findall("[a-z_]+", page.removeprefix("/console"))) or "home"


def test_each_page_can_be_reached_and_is_accessible(demo, tab):
    pages = routes.pages(demo.installation)
    stranger = tab(demo.review_url)
    seen = set()

    def inspect(browser, address):
        page = routes.page_of(urlsplit(address).path, pages)
        if page is None or page in seen or urlsplit(address).path in routes.NOT_PAGES:
            return []
        seen.add(page)
        assert browser.goto(address).ok, address
        browser.inspect(name_of(page))
        return browser.locator("a[href^='/']").evaluate_all("links => links.map(link => link.href)")

    for address in (demo.review_url, f"{demo.gateway_url}/console/sign-in", demo.link("shop", "approver")):
        inspect(stranger, address)
    operator = tab(demo.console_url)
    for area in operator.locator("header nav a").all_inner_texts():
        operator.open(area.strip())
        assert area.strip() == "Switches" or not operator.locator("main > .empty").count(), area
    operator.open("Registry")
    operator.follow("mail")
    operator.press("Read and review")
    waiting = [f"{demo.gateway_url}/console", operator.url]
    for address in waiting:
        waiting += inspect(operator, address)
    assert seen == set(pages)
