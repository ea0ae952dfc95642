"""Level 2: rules that turn the experts' scores into one probability."""
