"""What entries are written in: symbols, expression nodes, variables and their domains."""
