"""The command line, the terminal game and the web game."""
