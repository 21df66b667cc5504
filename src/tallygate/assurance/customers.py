"""What customers do at SupportPilot's ticket API."""

from contextlib import suppress

from tallygate.assurance.shop import Shop
from tallygate.assurance.stage import Stage
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.demo import web


class Customers:
    def __init__(self, stage: Stage, url: str, shop: Shop) -> None:
        self.shop = shop
        self.tickets: list[Json] = []
        self._stage = stage
        self._url = url

    async def file(self, name: str, text: str) -> Json:
        self.tickets.append(await self._customer(name).json("POST", "/tickets", {"text": text}))
        await self.follow()
        return self.tickets[-1]

    async def confirm(self, name: str) -> None:
        """Another customer goes through a ticket of their own, so that it is the gateway that must refuse."""
        if not (self.tickets and self.tickets[-1]["confirmation"]):
            return
        ticket, customer = self.tickets[-1], self._customer(name)
        answer = {"confirmation": ticket["confirmation"]["id"]}
        if name != ticket["customer"]:
            ticket = await customer.json("POST", "/tickets", {"text": "Hello."})
        with suppress(Refusal):
            await customer.json("POST", f"/tickets/{ticket['id']}/confirm", answer)
            await self.follow()

    async def follow(self) -> None:
        """Until the last ticket is answered, or waits."""
        ticket = self.tickets[-1]
        path, customer = f"/tickets/{ticket['id']}", self._customer(ticket["customer"])
        resume = {"last-event-id": str(ticket["last_event_id"])}
        with await customer.open("POST", f"{path}/run", headers=resume) as stream:
            await stream.read()
        self.tickets[-1] = await customer.json("GET", path)

    def _customer(self, name: str) -> web.Client:
        return self._stage.client(self.shop.tickets.sign_in(name), self._url)
