"""`python -m pagr` is the `pagr` command."""

import sys

from pagr._cli import main

if __name__ == "__main__":
    sys.exit(main())
