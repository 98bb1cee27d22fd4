"""Gaussians over several columns, whose M-steps are exact."""
