"""The layer under every reader: opening files, bytes to text, XML, tables and the limits on them."""
