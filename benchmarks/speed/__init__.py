"""Times the reference beside its peers. docs/benchmarks.md has the method and the figures."""
