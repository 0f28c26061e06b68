"""Plots as plain data, and their drawing. Only `canvas`, `axes` and `drawing` load matplotlib."""
