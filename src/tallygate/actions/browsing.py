"""The hub's `browser` server. Each call gets the contract that fits what it would do to the page."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from tallygate.actions.action import Action, Ending, Outcome
from tallygate.actions.builtins import Builtin, always
from tallygate.actions.executor import outcome_of
from tallygate.actions.proposal import Tool
from tallygate.browser import SERVER, definitions, driver, steps
from tallygate.browser.holders import Holders
from tallygate.browser.page import Page
from tallygate.browser.steps import Step
from tallygate.browser.window import Reply, Window
from tallygate.browser.windows import Windows
from tallygate.config.browser import Browser
from tallygate.core import jsonio
from tallygate.core.callers import Caller
from tallygate.core.errors import Conflict, Refusal
from tallygate.core.jsonio import Json
from tallygate.registry import Pinned
from tallygate.registry.versions import digest_of
from tallygate.upstreams.mcp import Lost, RpcError


@dataclass(frozen=True)
class Browsing:
    windows: Windows
    holders: Holders
    #: One that is not started yet.
    new_window: Callable[[Caller, Browser], Window]
    driver: Callable[[Caller], Awaitable[driver.Driver]]

    def server(self, rules: Browser) -> Builtin:
        tools = {}
        for definition in definitions.offered(rules):
            # What is listed is the most that a call with no arguments could be.
            step = steps.weigh(rules, Page(), definition["name"], {})
            tool = self._tool(rules, definition, digest_of(definition), step, None)
            tools[definition["name"]] = tool._replace(fit=partial(self._fitted, rules, tool.pinned))
        return Builtin(SERVER, always, tools)

    def _fitted(self, rules: Browser, listed: Pinned, action: Action) -> Tool:
        window = self._window(action.caller, rules)
        step = steps.weigh(rules, window.page if window else Page(), action.tool, action.arguments)
        if step.kind in ("look", "open"):
            return self._tool(rules, listed.definition, listed.digest, step, window)
        if window is None and step.tool != "browser_navigate":
            raise _no_page()
        # An approval is bound to this digest, and so to this browser, page, element and form.
        seen = [window.id, step.context] if window and step.context else []
        digest = digest_of([listed.digest, step.title, *seen])
        shot = (
            [f"Latest screenshot: /screenshots/{window.screenshot}"] if window and window.screenshot else []
        )
        told = "\n".join(filter(None, ("The page, in its own untrusted words:", *step.context, *shot)))
        definition = listed.definition | ({"description": told} if step.context else {})
        return self._tool(rules, definition, digest, step, window)

    def _window(self, caller: Caller, rules: Browser) -> Window | None:
        window = self.windows.of(caller)
        return window if window and window.rules == rules else None

    def _tool(self, rules: Browser, definition: Json, digest: str, step: Step, seen: Window | None) -> Tool:
        pinned = Pinned(definition, digest, steps.contract(rules, step))
        return Tool(
            pinned, partial(self._execute, rules, step, seen), screenshot=seen.screenshot if seen else None
        )

    async def _execute(self, rules: Browser, step: Step, seen: Window | None, action: Action) -> Outcome:
        try:
            result = await self._take(rules, step, seen, action)
        except (RpcError, Lost, Refusal) as error:
            return outcome_of(error)
        ending = Ending.ERROR if result["isError"] else Ending.OK
        return Outcome(ending, dict(jsonio.members(jsonio.encode(result))))

    async def _take(self, rules: Browser, step: Step, seen: Window | None, action: Action) -> Json:
        caller = action.caller
        if step.tool == "browser_close":
            self.windows.drop(caller)
            await self.holders.claim(caller, None)
            return driver.result(Reply("The browser is closed.", [], failed=False))
        driving, window = await self.driver(caller), self._window(caller, rules)
        if window and not await self.holders.is_latest(window):
            self.windows.drop(caller)
            window = None
        if step.tool == "browser_navigate":
            if window is None:
                await self.holders.claim(caller, window := self.new_window(caller, rules))
                self.windows.add(window)
        elif window is None or window is not seen:
            raise _no_page()
        return await driving.take(window, caller, action.tool, action.arguments, step)


def _no_page() -> Refusal:
    hint = "open one with browser_navigate; if you just did, this call has reached another replica or worker"
    return Conflict("no page is open", code="no_page", hint=hint)
