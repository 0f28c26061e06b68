"""Means compared across factors, between and within subjects."""
