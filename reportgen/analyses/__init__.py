"""One folder per type of analysis, with `options`, `compute` and `section`. The modules beside them are shared."""
