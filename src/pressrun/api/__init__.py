"""The HTTP layer: a thin caller of the client."""
