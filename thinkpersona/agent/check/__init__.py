"""Checking a draft, a sentence at a time, before the visitor hears it."""
