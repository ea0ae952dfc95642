"""A scheme in a catalogue: its headings in records, and its authority file."""
