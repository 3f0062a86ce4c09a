"""Names, tables, pages and figures, for every command."""
