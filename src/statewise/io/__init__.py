"""File formats. Knows sequences, not models."""
