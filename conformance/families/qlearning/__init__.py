"""Q-learning needs case builders, a search for the best policy, and a rule for tied actions."""
