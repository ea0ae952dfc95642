"""Level 3: recipes, training, the policy, results and the model file."""
