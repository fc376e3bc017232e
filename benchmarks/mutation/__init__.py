"""Plants small faults in the reference, and counts those that the conformance suite catches."""
