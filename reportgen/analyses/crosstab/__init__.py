"""Two categories, counted against each other."""
