"""Rates and money.

An *account* is the running totals of one tenant, key or user. Before a call, a *hold* sets aside the most
that it can cost in each account that pays for it. The *settlement* swaps the hold for the real cost.
"""

from tallygate.budget.accounts import Payer, payers
from tallygate.budget.holds import Ask, Spent
from tallygate.budget.ledger import Hold, Ledger
from tallygate.budget.rate import Traffic, take_from_quota, take_turn
from tallygate.budget.settlement import Call, Outcome, Tokens

__all__ = [
    "Ask",
    "Call",
    "Hold",
    "Ledger",
    "Outcome",
    "Payer",
    "Spent",
    "Tokens",
    "Traffic",
    "payers",
    "take_from_quota",
    "take_turn",
]
