"""The commands that run the desk or work on its database."""
