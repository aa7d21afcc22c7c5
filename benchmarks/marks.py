"""What a mark on every row costs."""

from statistics import median

from benchmarks.server import Server
from benchmarks.speed import seeds

_TOML = (
    'overlay = "overlay.html"\n[[section]]\ntemplate = "page.html"\neach = "accounts"\ntitle = "Account"\n'
)
_PAGE = """<!DOCTYPE html><style>@page { size: A4; margin: 20mm }
table { width: 100%; font-size: 12px }</style>
<h1>Account {{ item.number }}</h1><table><thead><tr><th>Date<th>Description<th>Amount<th>Balance</thead>
{% for row in range(item.rows) %}{% set amount = row * 1.01 %}
<tr><td>{{ "2026-09-01" | date }}<td>Payment {{ row }}<td>{{ amount | money("USD") }}MARK
<td>{{ (amount * 3) | money("USD") }}</tr>{% endfor %}</table>"""
_OVERLAY = """<div style="position: absolute; bottom: 10mm">Page {{ page }} of {{ item.number }}:
brought forward {{ (BEFORE) | money("USD") }}, carried forward {{ (BEFORE + ALL) | money("USD") }}</div>"""
VARIANTS = {
    "unmarked": {
        "report.toml": _TOML,
        "page.html": _PAGE.replace("MARK", ""),
        "overlay.html": _OVERLAY.replace("BEFORE", "page").replace("ALL", "1"),
    },
    "marked": {
        "report.toml": _TOML,
        "page.html": _PAGE.replace("MARK", '{{ mark("amount", amount) }}'),
        "overlay.html": _OVERLAY.replace("BEFORE", "marks.amount.before | sum").replace(
            "ALL", "marks.amount.all | sum"
        ),
    },
}


async def on_every_row(
    server: Server, rounds: int, shapes: tuple[tuple[int, int], ...] = ((100, 120), (1, 5000))
) -> None:
    """`shapes` gives the number of statements, and of rows in each."""
    for name, files in VARIANTS.items():
        server.write_report(name, files)
    print(f"\n| seconds, median of {rounds} | no marks | a mark on every row | more |")
    print("| --- " * 4 + "|")
    for statements, rows in shapes:
        times: dict[str, list[float]] = {name: [] for name in VARIANTS}
        for _ in range(rounds):
            for name in VARIANTS:
                accounts = [{"number": next(seeds), "rows": rows} for _ in range(statements)]
                times[name].append((await server.export(name, {"accounts": accounts}))[0])
        plain, marked = map(median, times.values())
        print(
            f"| {statements} × {rows:,} rows | {plain:.2f} | {marked:.2f} | {marked / plain - 1:.0%} |",
            flush=True,
        )
