"""The built-in reports and their synthetic data."""
