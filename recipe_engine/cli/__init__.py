"""The command line: one thin file a command, and all the printing."""
