"""From printed sections to one PDF that reads as one document."""
