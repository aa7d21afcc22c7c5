"""Turns templates and data into large PDF reports, as durable background jobs."""
