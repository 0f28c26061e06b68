"""How numbers, dates and columns are written."""
