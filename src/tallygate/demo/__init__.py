"""SupportPilot, the reference application.

`supportpilot/` holds all that the gateway is told: config, contracts and policy. The *shop* is what a team
would bring itself: a billing server with its *ledger*, and a ticket API. `assurance` serves and attacks it.
"""

from pathlib import Path

SUPPORTPILOT = Path(__file__).with_name("supportpilot")
