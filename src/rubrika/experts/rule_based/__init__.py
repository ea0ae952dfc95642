"""Experts whose knowledge is a set of rules, written or mined."""
