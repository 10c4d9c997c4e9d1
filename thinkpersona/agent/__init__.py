"""The state machine that turns a question into a checked, cited reply."""
