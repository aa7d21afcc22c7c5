"""Takes a printed or bound-in PDF apart into a payload."""
