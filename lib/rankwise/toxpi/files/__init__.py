"""Reading and writing ToxPi tables, GUI files and saved models."""
