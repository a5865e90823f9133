"""The game in the terminal: played, and replayed."""
