"""Frequent itemsets and association rules of a corpus."""
