"""Opening models of earlier formats. Each module brings one stored part up to date."""
