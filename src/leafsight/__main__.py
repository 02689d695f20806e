"""For launchers: `torchrun -m leafsight train ...`."""

from leafsight.cli import main

if __name__ == "__main__":
    main()
