"""Naive Bayes: classes within which the features are independent."""
