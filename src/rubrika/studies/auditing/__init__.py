"""The parts of the audit of labels."""
