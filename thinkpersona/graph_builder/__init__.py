"""Files to passages, passages to facts, facts to a linked graph."""
