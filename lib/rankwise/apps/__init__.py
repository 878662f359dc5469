"""A user's own work: its folder, and the forms that edit it."""
