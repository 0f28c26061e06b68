"""What regression and logistic regression share: both model an outcome by a design's columns."""
