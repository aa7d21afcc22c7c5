"""What the workflows call: load by key, do the work, store it, classify errors."""
