"""Choosing the lookups for a question, and making them."""
