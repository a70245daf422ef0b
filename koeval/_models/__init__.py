"""Models that metrics score with: pretrained ones, and ones fitted to the texts of a user."""
