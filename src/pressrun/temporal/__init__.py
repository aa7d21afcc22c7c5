"""Connecting to Temporal, and starting and reading the workflow run behind each attempt."""
