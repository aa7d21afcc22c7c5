"""Runs Jinja templates in a sandbox, with translations and the functions that speak of pages."""
