"""`python -m rankwise`, which needs nothing on the path."""

from rankwise.reports.cli import main

main()
