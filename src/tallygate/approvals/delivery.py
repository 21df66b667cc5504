"""Sends a queued notice. It is worded here, so that the queue holds no text and erasure covers it."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, Row

from tallygate.alerts import webhook
from tallygate.approvals import chats, records, rights, summary
from tallygate.approvals.notices import Notices
from tallygate.approvals.package import Dossier
from tallygate.approvals.records import Request
from tallygate.approvals.service import Approvals
from tallygate.config.approvals import ApprovalWebhook
from tallygate.core import clock, jsonio
from tallygate.core.jsonio import Json
from tallygate.egress import ANYWHERE, Egress, Reach
from tallygate.identity import tenants
from tallygate.store import Database


class _Letter(NamedTuple):
    hook: ApprovalWebhook
    reach: Reach
    request: Request
    dossier: Dossier


class Delivery:
    def __init__(self, database: Database, egress: Egress, notices: Notices, approvals: Approvals) -> None:
        self._database = database
        self._egress = egress
        self._notices = notices
        self._approvals = approvals

    async def send(self, notice: Row[Any]) -> None:
        letter = await self._database.read(lambda connection: self._letter(connection, notice))
        if letter is None:
            return
        hook, reach, request, dossier = letter
        url = await self._approvals.review_url(request.id)
        if hook.format == "standard":
            data = _data(request, dossier, url)
            body = jsonio.encode({"type": notice.event, "timestamp": clock.iso(notice.time), "data": data})
            headers = webhook.signed(hook.secret or "", notice.id, body)
            await webhook.post(self._egress, hook.webhook, reach, body, headers)
        elif not rights.closed(request, clock.now()):
            heading = f"A {request.kind} is waiting"
            lines = summary.lines(request, dossier, with_arguments=False)
            if hook.format == "slack":
                await self._post(letter, chats.slack(heading, lines, url))
            else:
                message = chats.feishu(heading, lines, url, hook.secret)
                chats.check_feishu_answer(await self._post(letter, message))

    async def _post(self, letter: _Letter, message: Json) -> bytes:
        return await webhook.post(self._egress, letter.hook.webhook, letter.reach, jsonio.encode(message), {})

    def _letter(self, connection: Connection, notice: Row[Any]) -> _Letter | None:
        """None if the webhook, the tenant or the request's details are gone."""
        tenant = tenants.get(connection, notice.tenant)
        hook = self._notices.webhooks(connection, tenant.name).get(notice.webhook)
        request = records.find(connection, tenant.name, notice.approval)
        dossier = request and self._approvals.desk.dossier(connection, request)
        if not (tenant.active and hook and request and dossier):
            return None
        reach = ANYWHERE if tenant.in_config else Reach(networks=tuple(tenant.settings.allow_networks))
        return _Letter(hook, reach, request, dossier)


def _data(request: Request, dossier: Dossier, url: str) -> Json:
    """The arguments in full stay behind the sign-in."""
    package = dossier.package
    return {
        "id": request.id,
        "tenant": request.tenant,
        "kind": request.kind,
        "tool": request.tool,
        "title": package.title,
        "user": dossier.user,
        "agent": request.actor.agent,
        "run": request.run,
        "key_arguments": package.key_arguments,
        "risks": package.risks,
        "reversible": package.reversible,
        "quorum": request.quorum,
        "expires_at": clock.iso(request.expires_at),
        "review_url": url,
    }
