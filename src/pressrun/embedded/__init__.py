"""Finding, installing and running Temporal and Chromium."""
