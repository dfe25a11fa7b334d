"""Reading CSV and .ts files."""
