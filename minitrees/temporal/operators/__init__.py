"""One record per operator, holding all that the package knows about it.

To add an operator, subclass `TemporalOperator` in the file of its family, and put it in that file's
`ALL`. base.py says what a record has.
"""
