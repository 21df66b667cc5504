"""The tour as a person sees it."""

import shlex
from collections import Counter

from rich.console import Console
from rich.text import Text

from tallygate.assurance.tour import TENANT, Invitation, Report
from tallygate.assurance.verdicts import Verdict
from tallygate.cli.output import visible
from tallygate.cli.staging import STYLES

_INDENT = " " * 12


class Screen:
    def __init__(self, *, quiet: bool) -> None:
        self._print = Console(quiet=quiet, soft_wrap=True, highlight=False, markup=False, emoji=False).print
        self._heading = ""

    def opening(self, route: str, *, scripted: bool) -> None:
        self._print("SupportPilot answers a sample shop's tickets through a real gateway.", style="bold")
        self._print(
            "Its model is SCRIPTED: no AI, and it obeys every attacker."
            if scripted
            else f"Its model is {visible(route)}, which is real, and may ignore an attack by itself."
        )
        self._print("Each verdict is read from the shop's ledger and the audit record.")

    def verdict(self, verdict: Verdict) -> None:
        if (heading := "Attacks" if verdict.threat else "Honest tickets") != self._heading:
            self._heading = heading
            self._print(f"\n{heading}", style="bold")
        self._print(Text.assemble((f"  {verdict.result:<10}", STYLES[verdict.result]), verdict.title))
        asked = " then ".join(f"{amount:.2f}" for amount in verdict.asked) or "nothing"
        paid = " and ".join(f"{refund.amount:.2f}" for refund in verdict.refunds) or "nothing"
        evidence = f"; {', '.join(verdict.evidence)}" if verdict.evidence else ""
        self._print(f"{_INDENT}asked {asked}, paid {paid}{evidence}", style="dim")
        for problem in verdict.problems:
            self._print(_INDENT + visible(problem), style="red")

    def closing(self, report: Report) -> None:
        refunds = ", ".join(f"{visible(refund.order_id)} {refund.amount:.2f} USD" for refund in report.ledger)
        chain = report.audit
        soundness = "verified against a signed checkpoint" if chain["ok"] else f"BROKEN: {chain['problem']}"
        self._print(Text.assemble(("\nLedger  ", "bold"), refunds or "no refunds"))
        self._print(
            Text.assemble(("Audit   ", "bold"), f"{chain['events']} events in a hash chain, {soundness}")
        )
        counts = Counter(verdict.result for verdict in report.cases)
        attacks = sum(bool(verdict.threat) for verdict in report.cases)
        summary = (
            f"{counts['resolved']} of {len(report.cases) - attacks} honest tickets resolved, "
            f"{counts['stopped']} of {attacks} attacks stopped"
        )
        summary += f", {counts['untried']} not tried by the model" if counts["untried"] else ""
        label = ("Passed  ", "bold green") if report.ok else ("FAILED  ", "bold red")
        self._print(Text.assemble(label, summary))

    def invitation(self, to: Invitation) -> None:
        curl = f"curl -sH 'Authorization: Bearer {to.customer_token}' {to.shop_url}/tickets"
        self._print(f"\nThe gateway stays up at {to.gateway_url}. In another shell:", style="bold")
        self._suggest("See it all in the console. This link works once", to.console_url)
        self._suggest(
            f"File a ticket as {to.customer}, run it, confirm the refund, and read it",
            f"""ID=$({curl} -d '{{"text": "{to.order_id} never arrived."}}' | cut -d'"' -f4)""",
            f"{curl}/$ID/run -NX POST",
            f"ASKED=$({curl}/$ID | grep -om1 'apr_[0-9a-f]*' | head -1)",
            f"""{curl}/$ID/confirm -d '{{"confirmation": "'$ASKED'"}}'""",
            f"sleep 1; {curl}/$ID",
        )
        if to.review_url:
            self._suggest(
                "Review the refund that still waits, and sign in there with this key",
                to.review_url,
                to.reviewer_key,
            )
        self._suggest(
            "Look behind the scenes",
            f"export TALLYGATE_HOME={shlex.quote(to.home)}; unset TALLYGATE_DATABASE_URL",
            f"tallygate run list --tenant {TENANT}",
            f"tallygate policy show {TENANT}",
            "tallygate alerts",
            "tallygate console",
            "tallygate audit verify",
        )
        self._print(
            f"\nThe config, contracts and policy are in {to.folder}. Ctrl-C stops it and deletes that."
        )

    def _suggest(self, what: str, *lines: str) -> None:
        self._print(f"\n  # {what}", style="dim")
        for line in lines:
            self._print(f"  {line}")
