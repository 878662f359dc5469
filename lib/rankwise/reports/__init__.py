"""Notebooks as pages and reports: parameters, widgets, the papermill run, HTML and the command line."""
