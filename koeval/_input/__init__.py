"""From files, data frames and lists to a checked corpus."""
