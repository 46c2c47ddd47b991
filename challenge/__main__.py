"""`python -m challenge` is `glitchlab`."""

import sys

from challenge.cli import main

if __name__ == "__main__":
    sys.exit(main())
