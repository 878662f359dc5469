"""Fitting slice weights, checking the fit, and choosing what to find out next."""
