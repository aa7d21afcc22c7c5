"""Synthetic data for the combined report: a fictional bank's business accounts in September 2026."""

import heapq
import random
from decimal import Decimal
from typing import Any

PERIOD = "2026-09"

_CENT = Decimal("0.01")
_DAYS = [f"{PERIOD}-{day:02}" for day in range(1, 31)]
_PRODUCTS = ("Business Checking", "Merchant Account", "Operating Account", "Trade Account")
_PLACES = (
    *("Amberfield", "Birchmoor", "Cinder Hill", "Dovecote", "Eastmere", "Fernhollow", "Glasswater"),
    *("Heathrise", "Ironbrook", "Juniper Bay", "Kestrel Point", "Larkfield", "Mossgate", "Northwick"),
    *("Oakhollow", "Pebble Creek", "Quarry Lane", "Reedmarsh", "Saltmeadow", "Thistledown"),
)
_TRADES = (
    *("Bakery", "Ceramics", "Cycles", "Dental", "Engineering", "Florists", "Freight", "Joinery"),
    *("Optics", "Orchards", "Print Works", "Roasters", "Robotics", "Studios", "Surveying", "Textiles"),
)
_STREETS = ("Foundry Road", "Harbor Street", "Mill Lane", "Orchard Way", "Station Avenue", "Wharf Road")

# Each kind of transaction: its description, its method, and its usual size in cents. Receipts and
# payments are about level, so that a balance wanders rather than runs away.
_KINDS = (
    *((f"{place} Wholesale, invoice paid", "Transfer", 310_000) for place in _PLACES[:4]),
    *[("Card sales settlement", "Merchant", 140_000)] * 5,
    ("Branch deposit", "Deposit", 90_000),
    ("Online store payout", "ACH credit", 180_000),
    *((f"{place} Supply Co.", "Transfer", -190_000) for place in _PLACES[4:9]),
    ("Contractor payroll", "ACH debit", -460_000),
    ("Sales tax prepayment", "ACH debit", -170_000),
    ("Equipment lease", "ACH debit", -120_000),
    ("Glasswater Power & Light", "ACH debit", -64_000),
    ("Northwick Mutual Insurance", "ACH debit", -78_000),
    ("Kestrel Point Couriers", "Card", -14_000),
    ("Mossgate Office Goods", "Card", -21_000),
    ("Ironbrook Fuel Stop", "Card", -9_000),
    ("Larkfield Software", "Card", -26_000),
    ("Saltmeadow Packaging", "Check", -135_000),
)


def combined_data(accounts: int, seed: int = 0) -> dict[str, Any]:
    """The report's data. An account depends on the seed and its position alone, not on the count."""
    statements = [_account(position, seed) for position in range(1, accounts + 1)]
    return {
        "bank": "Alder Quay Bank",
        "period": PERIOD,
        "period_start": _DAYS[0],
        "period_end": _DAYS[-1],
        "currency": "USD",
        "portfolio": _portfolio(statements),
        "accounts": statements,
    }


def _account(position: int, seed: int) -> dict[str, Any]:
    chance = random.Random(f"{seed}:{position}")
    scale = chance.uniform(0.4, 2.4)
    opening = balance = int(scale * chance.randint(2_500_000, 7_000_000)) * _CENT
    transactions: list[dict[str, Any]] = []
    balances_by_day: dict[str, Decimal] = {}
    count = chance.randint(68, 86)
    days = sorted(chance.choices(_DAYS, k=count))
    for day, (description, method, usual) in zip(days, chance.choices(_KINDS, k=count), strict=True):
        amount = int(usual * scale * (0.4 + 1.2 * chance.random())) * _CENT
        balances_by_day[day] = balance = balance + amount
        transactions.append(
            {"date": day, "description": description, "method": method, "amount": amount, "balance": balance}
        )

    daily_balances = []
    carried = opening
    for day in _DAYS:
        carried = balances_by_day.get(day, carried)
        daily_balances.append(carried)

    paid_in = sum(entry["amount"] for entry in transactions if entry["amount"] > 0)
    return {
        "number": f"4100-{position:06}",
        "holder": f"{chance.choice(_PLACES)} {chance.choice(_TRADES)}",
        "address": [f"{chance.randint(2, 480)} {chance.choice(_STREETS)}", chance.choice(_PLACES)],
        "product": chance.choice(_PRODUCTS),
        "opening": opening,
        "paid_in": paid_in,
        "paid_out": opening + paid_in - balance,
        "closing": balance,
        "daily_balances": daily_balances,
        "transactions": transactions,
    }


def _portfolio(accounts: list[dict[str, Any]]) -> dict[str, Any]:
    """All that the summary shows, so that it need not read the accounts, however many there are."""
    largest = heapq.nlargest(5, accounts, key=lambda account: account["closing"])
    return {
        **_totals(accounts),
        "daily_balances": [
            {"date": day, "balance": sum(account["daily_balances"][index] for account in accounts)}
            for index, day in enumerate(_DAYS)
        ],
        "products": [
            {"name": product, **_totals(held)}
            for product in _PRODUCTS
            if (held := [account for account in accounts if account["product"] == product])
        ],
        "largest": [
            {key: account[key] for key in ("number", "holder", "product", "closing")} for account in largest
        ],
    }


def _totals(accounts: list[dict[str, Any]]) -> dict[str, Any]:
    sums = {
        key: sum(account[key] for account in accounts)
        for key in ("opening", "paid_in", "paid_out", "closing")
    }
    return {"count": len(accounts), **sums}
