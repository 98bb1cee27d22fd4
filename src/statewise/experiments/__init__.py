"""Generators and protocols of the studies."""
