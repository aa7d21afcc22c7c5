"""The connection over HTTP alone, which needs neither Temporal nor the store."""
