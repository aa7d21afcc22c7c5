"""What templates can do to a value. `registry.py` names every filter."""
