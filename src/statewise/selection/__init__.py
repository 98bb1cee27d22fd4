"""Criteria, and the strategies that search over sizes and trees."""
