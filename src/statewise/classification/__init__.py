"""A model a class, and the protocols that score it."""
