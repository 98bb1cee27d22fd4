"""Sequences, the roles and scales of their columns, and the rows as a model reads them."""
