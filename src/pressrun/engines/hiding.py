"""Keeps a page hidden from the layouts that no one sees, which cost as much as the one for paper.

Chromium lays a page out for the screen, then rehearses the print at the window's size to learn which
files its styles ask for, and only then lays it out on paper.
"""

import re

from pressrun.reports.page import Page

_LOADED_BEFOREHAND = re.compile(r'@font-face\s*\{[^}]*\}|@import\s*url\("/')
_OUTSIDE_URL = re.compile(r"""url\((?!(?:["']|&quot;)?#)""")
_OTHER_LATE_LOADS = (" background=", " poster=", "<input", "<source", "data:text/css")


def hiding_style(page: Page, window_query: str) -> str:
    """`window_query` is a media query that matches the tab's window, and so the rehearsal."""
    media = "screen" if needs_rehearsal(page) else f"screen, {window_query}"
    # In the first layer, it wins over the page's own `!important`.
    return f'<style media="{media}">@layer {{ html {{ display: none !important }} }}</style>'


def needs_rehearsal(page: Page) -> bool:
    """Whether the page may load something only once it is styled. A wrong yes costs only time."""
    sheets = [asset.content.decode() for asset in page.assets.values() if asset.is_stylesheet]
    text = _LOADED_BEFOREHAND.sub("", "\n".join([page.html, *sheets]).lower())
    return bool(_OUTSIDE_URL.search(text)) or any(sign in text for sign in _OTHER_LATE_LOADS)
