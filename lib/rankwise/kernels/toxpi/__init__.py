"""The algorithms of ToxPi weights."""
