"""The estimators beside the classes of scikit-learn whose names they have."""
