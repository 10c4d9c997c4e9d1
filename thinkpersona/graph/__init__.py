"""What a persona graph is, and where it is stored."""
