"""Emissions that are made from other emissions."""
