"""Errors whose message is one line that names the cause and the fix."""

__all__ = ["InputError", "RunError", "ThinkPersonaError"]


class ThinkPersonaError(Exception):
    """Base of every error that ThinkPersona raises on purpose."""


class InputError(ThinkPersonaError):
    """The caller's mistake: a bad file, name or argument."""


class RunError(ThinkPersonaError):
    """A run failed: a download, a model, the store or the disk."""
