"""Carries out plans and writes their files. Knows no statistics."""
