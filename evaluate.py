"""The same as `trash-env evaluate`."""

import sys

from trash_app.cli import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
