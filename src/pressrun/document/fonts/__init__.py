"""Stores each font once, though every section embeds its own subset of it."""
