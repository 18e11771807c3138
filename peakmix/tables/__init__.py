"""From a file to typed columns, a frozen schema and numbers."""
