"""The report as one HTML page. Import it late: a plain `check` has no use for Jinja2."""
