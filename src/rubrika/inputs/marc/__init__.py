"""MARC 21 and UNIMARC records, and their two syntaxes."""
