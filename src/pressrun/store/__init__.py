"""Where inputs, cached work, results and records live."""
