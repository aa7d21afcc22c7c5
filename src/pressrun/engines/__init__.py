"""What prints HTML to PDF: a local Chromium or a Gotenberg server."""
