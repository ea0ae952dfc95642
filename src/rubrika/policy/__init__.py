"""From probabilities to decisions: cuts, the hierarchy, the promise and the domain check."""
