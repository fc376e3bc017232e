"""What every layer of the suite may use."""
