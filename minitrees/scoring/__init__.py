"""The honest score that the command line and the report print."""
