"""Plots as plain data, and their drawing. Only `canvas`, `vector`, `axes` and `drawing` load matplotlib."""
