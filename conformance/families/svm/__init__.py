"""What the KKT conditions need beyond a returned answer: an intercept, or the exact optimum."""
