"""The faults. Each waits for work to hit, strikes, and returns once the deployment is whole again.

A fault asserts what must hold while it lasts. `checks.py` has what must hold at the end.
"""
