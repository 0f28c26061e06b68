"""Rows as they are."""
