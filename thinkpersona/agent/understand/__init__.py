"""Understanding a message: what the visitor is doing, and the questions in it."""
