"""From results to a report: against a baseline, and as JSON, text, JUnit XML or a page."""
