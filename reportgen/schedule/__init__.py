"""Runs that belong to a period: when they are due, their history, and their delivery."""
