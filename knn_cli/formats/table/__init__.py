"""Tables as people save them: bytes to cells, cells to columns, columns to their roles, and so to rows."""
