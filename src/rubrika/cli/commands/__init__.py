"""One command to a file: a module's name is the command's, and `command` is its function."""
