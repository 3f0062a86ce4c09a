"""The same program as `hearts evaluate`."""

import sys

from hearts_agents.cli import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
