"""What any program needs: JSON input, optional packages, resuming, and Ray."""
