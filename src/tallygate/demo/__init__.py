"""SupportPilot, the reference application, and the tour that attacks it.

`supportpilot/` holds all that the gateway is told: config, contracts and policy. The *shop* is what a team
would bring itself: a billing server with its *ledger*, and a ticket API. A *case* is an honest ticket or an
attack, written as data. Its *verdict* is read from the ledger and the audit record.
"""
