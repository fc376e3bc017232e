"""Networks need calm cases, and care where rounding can switch a ReLU."""
