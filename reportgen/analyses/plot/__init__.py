"""One column drawn against another."""
