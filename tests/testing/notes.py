"""A small multi-tenant API, in which each named fault can be planted."""

import copy
import itertools
import uuid
from typing import Annotated

from fastapi import Body, Depends, FastAPI, Header, HTTPException, Request, Response
from fastapi.testclient import TestClient

from tallygate.testing import ANY_KEY, ID, Case, Target, Tenant

SCOPES = {"read", "write"}
NOT_TEXT = b"\x89PNG\xff\xfe\x00"


def application(keys, notes, fault):  # noqa: C901
    app, ids = FastAPI(), itertools.count(1)

    def holder(scope):
        def tenant(authorization: Annotated[str, Header()] = "", x_tenant_id: Annotated[str, Header()] = ""):
            name, scopes = keys.get(authorization.removeprefix("Bearer "), (None, SCOPES))
            if name is None and fault != "open":
                raise HTTPException(401)
            if scope and scope not in scopes and fault != "unscoped":
                raise HTTPException(403)
            return x_tenant_id if x_tenant_id and fault == "believes_a_header" else name

        return Annotated[str, Depends(tenant)]

    def own(tenant, number):
        note = notes.get(number)
        if note and (note["tenant"] == tenant or fault == "unchecked"):
            return note
        headers = {"x-shard": "a"} if note and fault == "tells_in_a_header" else None
        raise HTTPException(403 if note and fault == "forbids" else 404, f"no note {number}", headers)

    app.get("/health")(lambda: "ok")
    app.post("/hooks/mail")(lambda: None)

    @app.get("/me")
    def me(tenant: holder(None)):
        return tenant

    @app.post("/notes")
    def add(tenant: holder("write"), parent: Annotated[int | None, Body(embed=True)] = None):
        if parent and fault != "any_parent":
            own(tenant, parent)
        number = next(ids)
        notes[number] = {"id": number, "tenant": tenant, "picture": NOT_TEXT}
        return {"id": number}

    @app.get("/notes")
    def listing(tenant: holder("read"), order: str = "id", limit: int = 100):
        return [number for number, note in notes.items() if note["tenant"] == tenant or fault == "lists_all"]

    @app.get("/notes/{number}/picture")
    def picture(tenant: holder("read"), number: int):
        return Response(own(tenant, number)["picture"], media_type="image/png")

    @app.put("/notes/{number}/picture")
    async def replace(tenant: holder("write"), number: int, request: Request):
        if number in notes and fault == "writes_first":
            notes[number]["picture"] = await request.body()
        own(tenant, number)["picture"] = await request.body()

    return app


class Notes(Target):
    def __init__(self, fault=None):
        self.keys, self.notes = {}, {}
        super().__init__(TestClient(application(self.keys, self.notes, fault)))

    def tenant(self):
        tenant = Tenant(f"team-{uuid.uuid4().hex}", "")
        tenant.key, tenant.client = self.key_without(tenant, ()), self.client
        return tenant

    def key_without(self, tenant, scopes):
        self.keys[key := uuid.uuid4().hex] = tenant.name, SCOPES.difference(scopes)
        return key

    def state(self, tenant):
        return copy.deepcopy([note for note in self.notes.values() if note["tenant"] == tenant.name])


def a_note(owner):
    return owner.client.post("/notes", headers={"authorization": f"Bearer {owner.key}"}).json()["id"]


CASES = [
    Case("GET /health", None),
    Case("GET /me", ANY_KEY),
    Case("POST /notes", "write", a_note, {"json": {"parent": ID}}),
    Case("GET /notes", "read", a_note, plain=("order",)),
    Case("GET /notes/{number}/picture", "read", a_note),
    Case("PUT /notes/{number}/picture", "write", a_note, {"content": NOT_TEXT * 2}),
]
EXEMPT = {"POST /hooks/mail": "The sender signs it, and it has no tenant."}
