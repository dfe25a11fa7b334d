"""One record per operator, holding all that the package knows about it.

To add an operator, write its meaning as a function in ../stepwise.py, subclass `TemporalOperator`
in the file of its family, and put it in that file's `ALL`. base.py says what a record has.
"""
