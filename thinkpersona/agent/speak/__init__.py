"""Speaking: a draft from the evidence, or a line that claims nothing."""
