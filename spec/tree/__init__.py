"""Decision trees: impurity, the best split, and greedy growth."""
