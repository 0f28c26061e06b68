"""YAML with line numbers becomes a validated, frozen Spec. Nothing heavy is imported here."""
