"""A Document becomes HTML, PDF and the results file."""
