"""Itemsets, association rules and clusters."""
