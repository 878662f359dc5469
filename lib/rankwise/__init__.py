"""Two methods that learn from order: ToxPi weights (`toxpi`) and gene pairs (`pairs`)."""
