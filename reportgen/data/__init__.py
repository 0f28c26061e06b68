"""Sources become typed columns, through DuckDB."""
