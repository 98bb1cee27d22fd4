"""Drawing onto a matplotlib axis, from arrays and tables."""
