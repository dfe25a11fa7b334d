"""The split finder for tables. Start at finder.py."""
