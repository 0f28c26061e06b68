"""How columns move together."""
