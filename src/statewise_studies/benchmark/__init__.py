"""The benchmark: statewise beside its peers."""
