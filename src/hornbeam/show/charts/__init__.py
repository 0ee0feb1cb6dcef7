"""Charts as matplotlib figures. None of them touches pyplot or the user's settings."""
