"""Tables and sets of series, and how they are made from files and from users' objects."""
