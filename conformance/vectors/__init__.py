"""Cases with their right answers, as JSON, for test suites that cannot run the judge."""
