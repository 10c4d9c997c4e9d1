"""Retrieval, and the persona-graph tools."""
