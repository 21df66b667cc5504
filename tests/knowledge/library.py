"""A new tenant with a knowledge base, and its admin."""

from tests.support.admin import Api, refusal

DOCUMENTS = "/knowledge/documents"


class Library(Api):
    def __init__(self, gateway, knowledge=None, **settings):
        self.gateway, self.name = gateway, gateway.tenant(knowledge=knowledge or {}, **settings)
        super().__init__(gateway, gateway.key(self.name, "admin", "approve"))

    def upload(self, source, content, **terms):
        return self.send(
            "POST", DOCUMENTS, content=content, params={"source": source, "publish": True, **terms}
        )

    def add(self, source, content, **terms):
        response = self.upload(source, content, **terms)
        assert response.status_code == 201, response.text
        return response.json()

    def turned_down(self, source, content, **terms):
        return refusal(self.upload(source, content, **terms))

    def search(self, query, **options):
        return self.ok("POST", "/knowledge/search", {"query": query, **options})["results"]

    def sources(self, query, **options):
        return [hit["source"] for hit in self.search(query, **options)]
