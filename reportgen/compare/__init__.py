"""Results set against each other: the overview of a batch. It reads only the shape that all results share."""
