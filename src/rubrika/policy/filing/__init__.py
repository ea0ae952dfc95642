"""What is filed without a person: the rule, how a promise chooses it, and its use on documents."""
