"""What the column types share: their base classes, the evidence on a column, and its profile."""
