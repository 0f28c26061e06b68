"""Summaries of single columns."""
