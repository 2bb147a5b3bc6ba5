"""Which node computes in which type, and why."""
