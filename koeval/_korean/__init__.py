"""What Korean text says and how it says it, read from analyses and strings."""
