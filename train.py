"""The same as `trash-env train`."""

import sys

from trash_app.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
