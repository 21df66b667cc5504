"""A client of the control API that holds one key."""

from tests.support.gateway import bearer


class Api:
    def __init__(self, gateway, key):
        self.key = key
        self._served_by = gateway

    def send(self, method, path, body=None, **options):
        headers = bearer(self.key) | options.pop("headers", {})
        return self._served_by.http.request(method, path, json=body, headers=headers, **options)

    def ok(self, method, path, body=None, **options):
        response = self.send(method, path, body, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def refused(self, method, path, body=None, **options):
        """The status and the code of an error, which must have the API's one shape."""
        return refusal(self.send(method, path, body, **options))


def refusal(response):
    assert response.is_error, response.text
    assert {name: set(value) for name, value in response.json().items()} == {"error": {"code", "message"}}
    return response.status_code, response.json()["error"]["code"]
