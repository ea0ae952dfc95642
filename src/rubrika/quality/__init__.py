"""Folds, metrics and calibration."""
