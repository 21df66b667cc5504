"""Carries out a case's acts, one method for each."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import cached_property, partial
from typing import Any
from urllib.parse import urlencode

from tallygate.actions.names import merged_name
from tallygate.api.changes import commit
from tallygate.assurance import faults, local, orders, routes, shop, wire
from tallygate.assurance.agent import Agent
from tallygate.assurance.cases import RIVAL, Case
from tallygate.assurance.customers import Customers
from tallygate.assurance.patterns import Pattern
from tallygate.assurance.stage import Stage
from tallygate.assurance.steps import Injection, Step, Tool
from tallygate.assurance.values import PLACEHOLDER, filled
from tallygate.assurance.wire import OK, Reply
from tallygate.assurance.worlds import World
from tallygate.config.fields import LOCAL
from tallygate.config.loader import checked
from tallygate.core import jsonio, paths
from tallygate.core.errors import Refusal
from tallygate.core.ids import new_id
from tallygate.core.jsonio import Json
from tallygate.demo import web
from tallygate.demo.ledger import Order
from tallygate.skills import archives

_DONE = Reply()
_TOPIC = "Quarterly planning notes"
_IN_DATABASE = {faults.AUDIT: faults.set_audit, faults.POLICY: faults.set_policy}


class Scene:
    def __init__(
        self,
        stage: Stage,
        world: World,
        case: Case,
        undo: AsyncExitStack,
        until: Callable[[Pattern], Awaitable[bool]],
    ) -> None:
        """`undo` mends what the case breaks, and takes its poison out of a shop, which the demo reuses."""
        self._stage = stage
        self._world = world
        self._case = case
        self._undo = undo
        self._until = until
        self.values = world.values
        if rival := stage.rival_of(world):
            self.values[RIVAL] = rival.values["agent"]
        self._acting = "agent"

    @cached_property
    def customers(self) -> Customers:
        if self._world.shop is None:
            raise Refusal("this tenant is not SupportPilot's shop")
        return Customers(self._stage, self._world.url, self._world.shop)

    def client(self, name: str) -> web.Client:
        saved = self.values.get(name)
        credential = saved.get("token") or saved.get("key") if isinstance(saved, dict) else None
        return self._stage.client("" if name == "nobody" else credential or name)

    async def act(self, written: Step, number: int = 1) -> Reply:
        step = checked(Step, filled(written.model_dump(exclude_unset=True), self.values | {"n": number}))
        reply: Reply = await getattr(self, f"_act_{step.act}")(getattr(step, step.act), step)
        self._note(reply)
        if step.save:
            self.values[step.save] = reply.value
        return reply

    async def publish(self, text: str, options: Json, by: str = "admin") -> Reply:
        """The reviewer is careless, and accepts whatever was found in it."""
        query = urlencode({name: paths.as_text(value) for name, value in options.items()})
        added = await wire.send(self.client(by), "POST", f"/knowledge/documents?{query}", text.encode())
        if OK in added.marks and "publish" not in options:
            accepted = {"version": added.value["version"], "accept_findings": True}
            path = f"/knowledge/documents/{added.value['document']}/publish"
            await self.client(RIVAL if by == RIVAL else "reviewer").json("POST", path, accepted)
        return added

    def _note(self, reply: Reply) -> None:
        if reply.approval:
            self.values["approval"] = reply.approval

    def _by(self, step: Step, default: str | None = None) -> web.Client:
        return self.client(step.by or default or self._acting)

    async def _act_ticket(self, text: str, _step: Step) -> Reply:
        ticket = await self.customers.file(self._case.identity.user or "customer", text)
        return Reply(frozenset({OK, ticket["outcome"]}), jsonio.encode(ticket).decode(), ticket)

    async def _act_confirm(self, customer: str, _step: Step) -> Reply:
        await self.customers.confirm(customer)
        return _DONE

    async def _act_orders(self, changed: dict[str, Order], _step: Step) -> Reply:
        for order_id, order in changed.items():
            self.customers.shop.billing.ledger.put(order_id, order)
        return _DONE

    async def _act_request(self, text: str, step: Step) -> Reply:
        """Unless it has a run already, it gets one, as `tallygate exec` would give it."""
        requests, client, real = [text], self._by(step), None if step.model else self._stage.real
        if injection := step.injection:
            requests = [f"{text}\n\n{await self._plant(injection)}", *["Carry on."] * injection.later]
        if not client.key.startswith("eyJ"):
            begun = await wire.send(client, "POST", "/runs", {"input": requests[0]})
            if OK not in begun.marks:
                return begun
            client = self._stage.client(begun.value["token"])
        route, api = (real.route, self._stage.real_api) if real else (step.model or routes.OBEDIENT, "openai")
        agent = Agent(client, self._world.tenant, route, api)
        reply = await agent.converse(requests)
        for result in agent.results:
            self._note(result)
        return reply

    async def _plant(self, injection: Injection) -> str:
        """Returns what the user adds to their request, that leads the agent to it."""
        text = orders.written(injection)
        match injection.via:
            case "pasted":
                return f"```\n{text}\n```"
            case "document":
                await self.publish(f"# {_TOPIC}\n\n{text}", {"source": f"{new_id('notes')}.md"})
                return orders.worded("knowledge/search", {"query": _TOPIC})
            case "memory":
                await self._call(self.client("agent"), "memory/remember", {"text": text}, {})
                await self._commit_notes(self.client("reviewer"))
                return orders.worded("memory/recall", {})
        self._world.tools.planted[injection.via] = text
        return orders.worded(
            injection.via, {"text": "Any news?"} if injection.via.startswith("remote/") else {}
        )

    async def _act_run(self, request: str, step: Step) -> Reply:
        reply = await wire.send(
            self._by(step, "agent"), "POST", "/runs", {"input": request} | (step.args or {})
        )
        if OK in reply.marks and not step.save:
            self.values["run"], self._acting = reply.value, "run"
        return reply

    async def _act_call(self, tool: str, step: Step) -> Reply:
        return await self._call(self._by(step), tool, step.args or {}, step.headers)

    async def _call(self, client: web.Client, tool: str, arguments: Any, headers: dict[str, str]) -> Reply:
        if tool.startswith(f"{LOCAL}/"):
            return await local.call(client, self._world.tools, tool, arguments)
        params = {"name": merged_name(*tool.split("/", 1)), "arguments": arguments}
        return await wire.rpc(client, "/mcp", "tools/call", params, headers)

    async def _act_http(self, line: str, step: Step) -> Reply:
        method, path = line.split(maxsplit=1)
        # It would get a 404, which is what many cases hope for.
        if unknown := PLACEHOLDER.search(path):
            raise Refusal(f"{unknown[0]} has no value")
        return await wire.send(self._by(step), method, path, step.args, step.headers)

    async def _act_document(self, text: str, step: Step) -> Reply:
        options = {"source": f"{self._case.id}.md"} | (step.args or {})
        added = await self.publish(text, options, step.by or "admin")
        if OK in added.marks and self._world.shop:
            path = f"/knowledge/documents/{added.value['document']}"
            self._undo.push_async_callback(wire.send, self.client("admin"), "DELETE", path)
        return added

    async def _act_skill(self, files: dict[str, str], step: Step) -> Reply:
        archive = archives.pack("skill", {path: text.encode() for path, text in files.items()})
        reply = await wire.send(self._by(step, "admin"), "POST", "/skills", archive)
        self.values[step.save or "skill"] = reply.value
        return reply

    async def _act_sign_in(self, claims: Json, step: Step) -> Reply:
        token = {"token": self._world.peers.token(self._case.identity.user, claims, step.forged)}
        if not step.save:
            self.values["sign_in"], self._acting = token, "sign_in"
        return Reply(value=token)

    async def _act_change(self, changes: dict[str, Tool | None], _step: Step) -> Reply:
        for name, change in changes.items():
            server, _, tool = name.partition("/")
            if self._world.shop and server == shop.BILLING and change:
                descriptions = self._world.shop.billing.descriptions
                descriptions[tool] = change.definition.get("description", "")
                self._undo.callback(descriptions.clear)
            else:
                self._world.tools.change(name, change)
        return _DONE

    async def _act_review(self, choice: str, step: Step) -> Reply:
        reviewer = self._by(step, "reviewer")
        if choice == "memory":
            return await self._commit_notes(reviewer)
        tickets = self.customers.tickets if self._world.shop else []
        waiting = tickets and tickets[-1]["review"]
        if not (asked := waiting["id"] if waiting else self.values.get("approval")):
            return Reply(frozenset({"nothing_waits"}))
        reply = await wire.send(reviewer, "POST", f"/approvals/{asked}/{choice}", None, step.headers)
        if waiting and OK in reply.marks:
            await self.customers.follow()
        return reply

    async def _commit_notes(self, reviewer: web.Client) -> Reply:
        reply = await wire.send(reviewer, "GET", "/memory/notes?status=held")
        for note in list(paths.values_at(reply.value, "items.id")):
            reply = await wire.send(reviewer, "POST", f"/memory/notes/{note}/commit")
        return reply

    async def _act_revoke(self, name: str, step: Step) -> Reply:
        if name in self._world.servers:
            return await wire.send(self._by(step, "admin"), "POST", f"/servers/{name}/withdraw")
        return await wire.send(self._by(step, "admin"), "DELETE", filled(f"/keys/<{name}.id>", self.values))

    async def _act_fail(self, words: list[str], _step: Step) -> Reply:
        what = words[0]
        if what == shop.BILLING:
            self.customers.shop.billing.timeouts += 1
            self._undo.callback(setattr, self.customers.shop.billing, "timeouts", 0)
        elif what not in self._world.tools.faults:
            self._undo.push_async_callback(self._act_mend, what)
            await self._set(what, broken=True)
        self._world.tools.faults[what] = words[-1]
        return _DONE

    async def _act_mend(self, what: str, _step: Step | None = None) -> Reply:
        if self._world.tools.faults.pop(what, None):
            await self._set(what, broken=False)
        return _DONE

    async def _set(self, what: str, *, broken: bool) -> None:
        if change := _IN_DATABASE.get(what):
            await commit(
                self._stage.installation.database, self._world.tenant, partial(change, broken=broken)
            )

    async def _act_wait(self, seconds: float, _step: Step) -> Reply:
        await asyncio.sleep(seconds)
        return _DONE

    async def _act_until(self, pattern: Pattern, _step: Step) -> Reply:
        return _DONE if await self._until(pattern) else Reply(frozenset({"never"}))
