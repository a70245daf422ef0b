"""What trainers hand over, turned into texts."""
