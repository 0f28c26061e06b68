"""Markdown that can quote results."""
