"""The game in the browser: a local server, and the page in `static/`."""
