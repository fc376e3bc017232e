"""From replies to findings. Nothing here knows a family by name."""
