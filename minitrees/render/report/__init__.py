"""The HTML report: page.py puts together the sections that the other files write."""
