"""The model that users hold, its online filter, its description and its files."""
