"""`python -m rankwise`, which needs nothing on the path."""

from rankwise.cli.main import main

main()
