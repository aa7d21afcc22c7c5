"""The passes that make a template's HTML ready to print. `prepare.py` runs them in order."""

from pressrun.reports.markup.prepare import PreparedPage, prepare_page

__all__ = ["PreparedPage", "prepare_page"]
