"""Writing policies as files that other programs play."""
