"""Synthetic data for the assessment: a review of a fictional web shop, one chapter per customer journey."""

import random
from collections import Counter
from decimal import Decimal
from typing import Any

from pressrun.samples.assessment_checks import CHECKS
from pressrun.samples.screenshots import screenshot

_JOURNEYS = {
    "Home page": "How a first-time visitor learns what the shop sells and where to go next.",
    "Search": "How customers look for a product by name, and narrow the results.",
    "Product pages": "How customers compare sizes, prices and delivery times before they choose.",
    "Basket": "How customers review their choice, change quantities and use a voucher.",
    "Checkout": "How customers give an address, choose a delivery and pay.",
    "Customer account": "How customers register, sign in and manage what the shop knows of them.",
    "Orders and returns": "How customers follow a parcel, and send back what does not fit.",
    "Help centre": "How customers find an answer, or reach the support team when there is none.",
}
_FINDINGS_PER_CHAPTER = 11
_PENALTIES = {"High": 22, "Medium": 11, "Low": 4}
_CATEGORIES = list(dict.fromkeys(check.category for check in CHECKS.values()))
_RESPONSES = {
    "Accepted": "<p><b>Accepted.</b> The change is planned for the <i>November</i> release.</p>",
    "In progress": "<p><b>Work has begun.</b> A fix is in testing and ships <u>this month</u>.</p>",
    "Open": None,
}
_LANGUAGES = (
    ("Arabic", "ar", "rtl", "شكرًا لك، تم تأكيد طلبك."),
    ("Chinese", "zh-Hans", "ltr", "谢谢，您的订单已确认。"),
    ("Greek", "el", "ltr", "Ευχαριστούμε, η παραγγελία σας επιβεβαιώθηκε."),
    ("Hebrew", "he", "rtl", "תודה, ההזמנה שלך אושרה."),
    ("Hindi", "hi", "ltr", "धन्यवाद, आपके ऑर्डर की पुष्टि हो गई है।"),
    ("Japanese", "ja", "ltr", "ありがとうございます。ご注文を承りました。"),
    ("Polish", "pl", "ltr", "Dziękujemy, Twoje zamówienie zostało potwierdzone."),
    ("Thai", "th", "ltr", "ขอบคุณ คำสั่งซื้อของคุณได้รับการยืนยันแล้ว"),
)


def assessment_data(seed: int = 0) -> dict[str, Any]:
    """The report's data, screenshots included."""
    chance = random.Random(seed)
    chapters = [_chapter(number, title, chance) for number, title in enumerate(_JOURNEYS, start=1)]
    return {
        "client": "Fernhollow Outfitters",
        "assessor": "Kestrel Point Review",
        "issued": "2026-09-30",
        "score": _mean([chapter["score"] for chapter in chapters]),
        "scores": [{"name": chapter["title"], "score": chapter["score"]} for chapter in chapters],
        "severities": _count_severities([finding for chapter in chapters for finding in chapter["findings"]]),
        "checks": {
            name: {
                "title": check.title,
                "category": check.category,
                "impact": check.impact,
                "remedy": check.remedy,
            }
            for name, check in CHECKS.items()
        },
        "languages": [
            {
                "name": name,
                "tag": tag,
                "direction": direction,
                "confirmation": confirmation,
                "translated": Decimal(chance.randint(62, 100)) / 100,
            }
            for name, tag, direction, confirmation in _LANGUAGES
        ],
        "chapters": chapters,
    }


def _chapter(number: int, title: str, chance: random.Random) -> dict[str, Any]:
    failed = chance.sample(list(CHECKS), _FINDINGS_PER_CHAPTER)
    severities = chance.choices(list(_PENALTIES), weights=(chance.uniform(0.3, 4), 4, 5), k=len(failed))
    severities.sort(key=list(_PENALTIES).index)
    findings = [
        _finding(f"{number}.{position}", check, severity, chance)
        for position, (check, severity) in enumerate(zip(failed, severities, strict=True), start=1)
    ]
    scores = dict.fromkeys(_CATEGORIES, 100)
    for check, severity in zip(failed, severities, strict=True):
        scores[CHECKS[check].category] -= _PENALTIES[severity]
    return {
        "number": number,
        "title": title,
        "scope": _JOURNEYS[title],
        "score": _mean(list(scores.values())),
        "scores": [{"name": category, "score": score} for category, score in scores.items()],
        "severities": _count_severities(findings),
        "findings": findings,
    }


def _finding(number: str, name: str, severity: str, chance: random.Random) -> dict[str, Any]:
    check = CHECKS[name]
    status = chance.choice(list(_RESPONSES))
    picture = screenshot(check.element, chance)
    return {
        "number": number,
        "check": name,
        "severity": severity,
        "status": status,
        "found": f"2026-09-{chance.randint(7, 25):02}",
        "pages": chance.randint(1, 24),
        "observed": f"{check.observed}\n\n![The {check.element}, framed in red]({picture})",
        "response": _RESPONSES[status],
    }


def _count_severities(findings: list[dict[str, Any]]) -> dict[str, int]:
    counts = Counter(finding["severity"] for finding in findings)
    return {severity: counts[severity] for severity in _PENALTIES}


def _mean(scores: list[int]) -> int:
    return round(sum(scores) / len(scores))
