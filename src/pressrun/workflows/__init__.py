"""Order, windows, deadlines and retries. Deterministic, with no I/O."""
