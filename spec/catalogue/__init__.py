"""The kinds of entry, and the catalogue that finds them by id."""
