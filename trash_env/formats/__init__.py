"""The files that describe a game: the record and the position."""
