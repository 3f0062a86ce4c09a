import sys

from hearts_agents.cli import main

sys.exit(main())
