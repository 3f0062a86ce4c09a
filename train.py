"""The same program as `hearts train`."""

import sys

from hearts_agents.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
