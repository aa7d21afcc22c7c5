"""What runs in child processes: everything heavy on the CPU, or that runs a template."""
