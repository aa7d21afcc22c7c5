"""Reads what an export is made from: JSON, streamed items and parameters, checked against the schema."""
