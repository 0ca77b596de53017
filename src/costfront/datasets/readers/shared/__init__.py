"""What the readers share: text, its cells, the roles of columns, and labels."""
