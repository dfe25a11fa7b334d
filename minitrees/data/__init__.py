"""Tables and sets of series, and how users' objects become them.

Data moves in one direction. `shapes` takes a user's object apart into raw columns, `cells` reads
each of those into a typed column, and `table` and `series` hold the result. Models call `convert`,
`labels` and `one_case`. All that concerns series alone is in `series`.
"""
