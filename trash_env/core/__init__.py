"""The compiled game. Nothing here checks its input unless its name says so."""
