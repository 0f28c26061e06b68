"""One mean against a value, or two against each other."""
