"""The console's routes, as the application has them."""

from starlette.routing import compile_path

from tallygate.app.asgi import build
from tallygate.approvals.service import REVIEW_PATH
from tallygate.console import PATH, assets, oidc
from tests.isolation.gate import routes_of

#: Files, which are streamed, and the way to an identity provider and back.
NOT_PAGES = {
    *assets.PATHS,
    oidc.START_PATH,
    oidc.CALLBACK_PATH,
    f"{PATH}/audit/export",
    f"{PATH}/overview/usage.csv",
    f"{PATH}/approvals/screenshots/{{screenshot_id}}",
}


def pages(installation):
    """The path of each, in the order in which they are matched."""
    routes = (route.split() for route in routes_of(build(installation, "http://127.0.0.1")[1]))
    own = (path for method, path in routes if method == "GET" and path.startswith((PATH, f"{REVIEW_PATH}/")))
    return [path for path in own if path not in NOT_PAGES]


def page_of(path, among):
    return next((page for page in among if compile_path(page)[0].match(path)), None)
