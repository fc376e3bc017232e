"""Principal component analysis: the directions of greatest variance."""
