"""`python -m groundwell`."""

import sys

from groundwell.cli import main

sys.exit(main())
