"""Help with writing a spec: a first draft, the reference, the schema, and a live preview."""
