"""Games in which policies fill some of the seats."""
