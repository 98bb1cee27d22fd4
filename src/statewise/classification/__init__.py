"""A model for each class: fitting, deciding, and the protocols that measure accuracy."""
