"""The browser's view of the same services as the API. Its pages are imported at the first request for one.

A *person* is whoever is signed in, a *visit* is one request of theirs, and an *area* is one entry of the
navigation with the pages under it.

To add a page (`keys` is the example to copy):

1. `areas/NAME.py` has `area = Area("NAME", ...)`, which is all it takes to be served and listed. A handler
   under `@area.get` or `@area.post` takes the `Visit` and the path's parameters. It calls the service that
   the API calls, as `visit.caller`, and returns `visit.page(...)` or `visit.done(...)`. Sign-in, role, CSRF
   and recording refusals are done for it. A service that needs wiring is a field of `Services`.
2. `templates/NAME/` holds its templates, which extend `shell.html` and use the macros of `ui.html`. Outside
   text goes through a filter that shows what it hides: `prose`, `exact` (an address or amount) or `block`.
   Addresses come from `visit.url`, which keeps the operator's choice of tenant. No inline script or style.
3. `messages/NAME.toml` has each message as `key = ["English", "中文"]`, for `t("NAME.key")`. It needs
   `title`. `[done]` holds what `visit.done` says, and `[word]` the states that `ui.badge` and `word` show.
4. Each route needs a `Case(console=True)` in tests/isolation/cases/. tests/console/conftest.py has
   `sign_in` for plain HTTP, and `tab`, whose `inspect` runs axe and takes screenshots.
"""

PATH = "/console"
