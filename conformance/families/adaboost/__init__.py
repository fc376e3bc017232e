"""AdaBoost: the rounds are replayed on whatever learners an answer shows."""
