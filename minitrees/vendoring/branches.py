"""Taking out of a module the branches that a small copy could never run.

A copy with only trees and rules has no series and reads no files, so `if schema.series:` is never
true in it. What only such branches use can then be left out too.
"""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Collection
from functools import lru_cache
from typing import Optional

from .modules import Module
from .small import ALWAYS, NEVER, SIMPLER

_SIMPLE = ast.Name, ast.Attribute, ast.Call, ast.Compare

Edit = Optional[tuple[int, int, bytes]]  # from, to, and the new text


def specialised(module: Module, parts: Collection[str]) -> Module:
    """The module as it is for a copy with just these parts."""
    text = module.text
    for part, simpler in SIMPLER.items():
        for pattern, plain in () if part in parts else simpler.items():
            text = re.sub(pattern, plain, text)
    facts = {rf'has\("{part}"\)': True for part in parts} | {r'has\(".*"\)': False}
    for truth, table in (False, NEVER), (True, ALWAYS):
        for entry in (entry for part in table if part not in parts for entry in table[part]):
            place, _, pattern = entry.rpartition(": ")
            facts |= {pattern: truth} if re.match(place, module.name) else {}
    while edit := _Editor(text, facts).next_edit():
        start, end, new = edit
        text = (text.encode()[:start] + new + text.encode()[end:]).decode()
    # Where a branch has gone, `x = ...` may be left just before `return x`.
    text = re.sub(r"(?m)^( +)(\w+) = (.*)\n\1return \2\n", r"\1return \3\n", text)
    return module._replace(text=text, tree=ast.parse(text))


class _Editor:
    """Finds one change to make. `facts` has the truth of each pattern of condition."""

    def __init__(self, text: str, facts: dict[str, bool]) -> None:
        self.text, self.facts, self.tree = text.encode(), facts, ast.parse(text)
        self.starts = [0, 0, *(end.end() for end in re.finditer(b"\n", self.text))]  # by line

    def next_edit(self) -> Edit:
        for node in ast.walk(self.tree):
            for block in getattr(node, "body", None), getattr(node, "orelse", None):
                for statement in block if isinstance(block, list) else ():
                    if isinstance(statement, ast.If) and self._known(statement.test) is not None:
                        return self._one_branch(statement, block or [])
                    if self._is_empty_context(statement):
                        inner = self.text[self.starts[statement.lineno + 1] : self._end(statement)]
                        code = re.sub(rb"(?m)^    ", b"", inner)
                        return self.starts[statement.lineno], self._end(statement), code
                    if self._is_idle(statement, node):
                        return self._removed(statement, block or [])
            if isinstance(node, ast.IfExp) and (truth := self._known(node.test)) is not None:
                return self._replaced(node, [node.body if truth else node.orelse])
            if isinstance(node, ast.BoolOp):
                is_and = isinstance(node.op, ast.And)
                rest = [value for value in node.values if self._known(value) is not is_and]
                if 0 < len(rest) < len(node.values):
                    return self._replaced(node, rest, b" and " if is_and else b" or ")
        return None

    def _known(self, test: ast.expr) -> bool | None:
        """The truth of a condition, if that is always the same in this copy."""
        code = self._code(test).decode()
        for pattern, known in self.facts.items() if isinstance(test, _SIMPLE) else ():
            if re.fullmatch(pattern, code, re.DOTALL):
                return known
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            truth = self._known(test.operand)
            return None if truth is None else not truth
        if isinstance(test, ast.BoolOp):
            truths, decisive = set(map(self._known, test.values)), isinstance(test.op, ast.Or)
            return decisive if decisive in truths else None if None in truths else not decisive
        if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.In):
            return False if self._known(test.comparators[0]) is False else None
        return None

    def _is_empty_context(self, statement: ast.stmt) -> bool:
        is_with = isinstance(statement, ast.With)
        return is_with and self._known(vars(statement)["items"][0].context_expr) is False

    def _is_idle(self, statement: ast.stmt, parent: ast.AST) -> bool:
        """Whether it tells nobody, stores what nothing reads, or has lost all of its body."""
        if isinstance(statement, (ast.If, ast.For)):
            return isinstance(statement.body[0], ast.Pass) and not statement.orelse
        if isinstance(statement, ast.Expr):
            return self._known(statement.value) is False
        if not isinstance(statement, (ast.Assign, ast.AnnAssign)):
            return False
        target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
        if isinstance(parent, (ast.Module, ast.ClassDef)):
            return False
        functions = (s for top in self.tree.body for s in _functions(top))
        names = _names_in(next(f for f in functions if target.lineno <= (f.end_lineno or 0)))
        return all(
            names.count(one.id) == 1 if isinstance(one, ast.Name) else self._known(one) is False
            for one in getattr(target, "elts", [target])
        )

    def _removed(self, statement: ast.stmt, block: list[ast.stmt]) -> Edit:
        """It takes along the comment above it."""
        line, is_elif = statement.lineno, self._code(statement).startswith(b"elif")
        while self.text[self.starts[line - 1] :].lstrip(b" ").startswith(b"#"):
            line -= 1
        filler = b" " * statement.col_offset + b"pass\n" if len(block) == 1 and not is_elif else b""
        return self.starts[line], self._end(statement), filler

    def _one_branch(self, choice: ast.If, block: list[ast.stmt]) -> Edit:
        """The branch that is taken, in place of the `if` and of whatever a `return` cuts off."""
        is_true, is_elif = self._known(choice.test), self._code(choice).startswith(b"elif")
        taken = choice.body if is_true else choice.orelse
        ends = taken and isinstance(taken[-1], (ast.Return, ast.Raise))
        start, end = self.starts[choice.lineno], self._end(block[-1] if ends else choice)
        margin = " " * choice.col_offset
        if not taken:
            return self._removed(choice, block)
        first = self._end(choice.test) if is_true else self._end(choice.body[-1])
        code = self.text[first : self._end(taken[-1])].decode()
        if code.lstrip().startswith("elif"):
            code = code if is_elif else code.replace("elif", "if", 1)
        else:
            code = re.sub(r"\A *(else|\)):.*\n", "", code)
            flush = textwrap.indent(textwrap.dedent(code), margin)
            code = f"{margin}else:\n{code}" if is_elif else flush
        return start, end, code.encode()

    def _replaced(self, node: ast.expr, rest: list[ast.expr], joint: bytes = b"") -> Edit:
        loose = ast.NamedExpr, *((ast.BoolOp, ast.IfExp) if rest[1:] else ())
        codes = (b"(%s)" % self._code(n) if isinstance(n, loose) else self._code(n) for n in rest)
        return *self._span(node), joint.join(codes)

    def _span(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        end = self.starts[node.end_lineno or 0] + (node.end_col_offset or 0)
        return self.starts[node.lineno] + node.col_offset, end

    def _code(self, node: ast.expr | ast.stmt) -> bytes:
        return self.text[slice(*self._span(node))]

    def _end(self, node: ast.expr | ast.stmt) -> int:
        """Where the line after it starts."""
        return self.starts[(node.end_lineno or 0) + 1]


def _functions(top: ast.stmt) -> list[ast.stmt]:
    return top.body if isinstance(top, ast.ClassDef) else [top]


@lru_cache(16)
def _names_in(function: ast.stmt) -> list[str]:
    return [node.id for node in ast.walk(function) if isinstance(node, ast.Name)]
