"""Weighing what was found: answered, in part, a false premise, or never recorded."""
