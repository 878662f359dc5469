"""How far to trust a fit, and what to find out next."""
