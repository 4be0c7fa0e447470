import sys

from deep_research.cli.main import main

sys.exit(main())
