"""What the handbook and the HTML report share. Import it late: `check` must start without it."""
