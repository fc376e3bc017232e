"""Naive Bayes needs case builders, and the query rows that have a posterior."""
