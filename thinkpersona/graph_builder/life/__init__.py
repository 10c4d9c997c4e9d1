"""From passages to the analyst's marks, and from marks to a `Life`."""
