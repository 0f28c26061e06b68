"""One folder per type of analysis, with `options`, `compute` and `section`. The rest is shared."""
