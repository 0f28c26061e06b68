"""A report as sections of blocks, and the means to word them from a Result."""
