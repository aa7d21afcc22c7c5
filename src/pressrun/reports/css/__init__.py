"""Reads CSS: the URLs in it, which rules a page uses, and what Chromium ignores."""
