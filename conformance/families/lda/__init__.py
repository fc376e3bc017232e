"""Linear discriminant analysis needs only a case builder."""
