"""Principal components need a case builder, and the exact eigenvalues."""
