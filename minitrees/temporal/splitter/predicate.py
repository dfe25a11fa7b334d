from ..predicate import FormulaTest

__all__ = ["FormulaTest"]
