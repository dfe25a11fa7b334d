"""What differs between databases: how each spells a name and a text, and reads a cell."""

from __future__ import annotations

from ..core.errors import InputError
from .shapes import whole_text

MOST_TERMS = 901  # SQLite refuses an expression that is 1,000 operators deep.


class Dialect:
    """The SQL that SQLite and PostgreSQL share. MySQL refuses it, so it cannot misread it."""

    engines = "SQLite and PostgreSQL"
    quote, row = '"', ""  # around a name, and before each row of VALUES
    failure = "stops the query, by the overflow in ABS"
    # This keeps a database from working out a subquery's columns anew at every use.
    once = "LIMIT 1 /* so that each is worked out once */"
    mixes_types = True  # whether the branches of a CASE may be of different types
    compiles = True  # whether PostgreSQL may spend minutes turning it into machine code
    filled = "{} NOT IN (SELECT word FROM missing)"  # whether a number's cell holds anything

    def name(self, name: str) -> str:
        if not name:
            raise InputError("SQL has no way to name a column whose name is empty")
        return self.quote + whole_text(name, "SQL").replace(self.quote, 2 * self.quote) + self.quote

    def string(self, text: str) -> str:
        return "'" + whole_text(text, "SQL").replace("'", "''") + "'"

    def text(self, column: str) -> str:
        return f"CAST({column} AS TEXT)"

    def trimmed(self, text: str) -> str:
        return f"TRIM({text})"  # Only of spaces, since the two share no way to spell a tab.

    def concat(self, *texts: str) -> str:
        return f"({' || '.join(texts)})"

    def seconds(self, stamp: str, cell: str) -> str:
        """An ISO time as whole seconds since 1970. It fails if `cell` has text but no date."""
        raise InputError("each database has its own dates; name yours with dialect= (--dialect)")

    def sum(self, terms: list[str]) -> str:
        return joined("\n+ ", terms, MOST_TERMS)

    def if_present(self, name: str, value: str) -> str:
        """The value, or an error if the column is absent: SQLite takes "name" for a text then."""
        if type(self) is not Dialect:
            return value
        failure = _overflow(f"{self.text(self.name(name))} = {self.string(name)}")
        return f"COALESCE({self.text(failure)}, /* no such column */\n    {value})"

    def unless_typed(self, column: str, types: str, cause: str, text: str) -> str:
        """The text, or an error if the column's type matches a pattern, where SQL can tell that."""
        return text

    def number(self, column: str, is_filled: str) -> str:
        """A cell as a number, or NULL if it is not filled. Any other text is an error.

        SQLite would read "1,200" as 1, and its one way of failing that is shared is an overflow.
        PostgreSQL would take NaN for the largest number.
        """
        value, overflow = f"CAST({column} AS FLOAT8)", _overflow(is_filled)
        return f"CASE WHEN {value} = {column} THEN NULLIF({value}, 'NaN')\n    ELSE {overflow} END"


class SQLite(Dialect):
    engines, compiles, failure = "SQLite", False, "stops the query"
    quote = "`"  # A "name" that the table lacks would silently be a text.

    def trimmed(self, text: str) -> str:
        return f"TRIM({text}, CHAR(32, 9, 13, 10))"

    def number(self, column: str, is_filled: str) -> str:
        """A bad path is the one error in which SQLite quotes our words."""
        return (
            f"CASE WHEN CAST({column} AS REAL) = {column} THEN CAST({column} AS REAL)\n"
            f"    WHEN {is_filled} THEN JSON_EXTRACT('0', 'not a number: ' || {column}) END"
        )

    def seconds(self, stamp: str, cell: str) -> str:
        return f"COALESCE(CAST(STRFTIME('%s', {stamp}) AS INTEGER), JSON_EXTRACT('0', {cell}))"


class PostgreSQL(Dialect):
    engines, mixes_types, failure = "PostgreSQL", False, SQLite.failure

    def trimmed(self, text: str) -> str:
        return rf"TRIM({text}, E' \t\r\n')"

    def unless_typed(self, column: str, types: str, cause: str, text: str) -> str:
        is_typed = f"{self.text(f'PG_TYPEOF({column})')} ~ '^({types})$'"
        failure = f"CAST('load the column as text, as {cause}: ' || {self.text(column)} AS INTEGER)"
        return f"CASE WHEN {is_typed}\n    THEN {self.text(failure)}\n    ELSE {text} END"

    def number(self, column: str, is_filled: str) -> str:
        return f"CASE WHEN {is_filled} THEN NULLIF(CAST({column} AS FLOAT8), 'NaN') END"

    def seconds(self, stamp: str, cell: str) -> str:
        return f"CAST(EXTRACT(EPOCH FROM CAST({stamp} AS TIMESTAMP)) AS BIGINT)"


class DuckDB(PostgreSQL):
    engines, once, compiles = "DuckDB", "", False
    filled = "NOT LIST_CONTAINS((SELECT LIST(word) FROM missing), {})"  # IN would plan a join

    def sum(self, terms: list[str]) -> str:
        """Planning a chain of additions would take the square of its length."""
        return "LIST_SUM([" + ",\n".join(terms) + "])"


class MySQL(Dialect):
    engines, quote, mixes_types, compiles = "MySQL 8", "`", False, False
    row, failure = "ROW", SQLite.failure

    def string(self, text: str) -> str:
        """Whatever the connection's character set, and whether or not backslashes escape."""
        if "\\" in text or not text.isprintable():
            return f"_utf8mb4 X'{whole_text(text, 'SQL').encode().hex()}'"
        return ("" if text.isascii() else "_utf8mb4") + super().string(text)

    def text(self, column: str) -> str:
        """The default collation would take "e" for "é"."""
        return f"CONVERT({column} USING utf8mb4) COLLATE utf8mb4_0900_bin"

    def trimmed(self, text: str) -> str:
        return rf"REGEXP_REPLACE({text}, '^[ \t\r\n]+|[ \t\r\n]+$', '')"

    def number(self, column: str, is_filled: str) -> str:
        """CAST would read "1,200" as 1, with only a warning. Reading it as JSON fails."""
        plain = "'^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$'"
        failure = f"CAST(CONCAT('not a number: ', {column}) AS JSON)"
        return (
            f"CASE WHEN {column} REGEXP {plain} THEN {double(column)}\n"
            f"    WHEN {is_filled} THEN {double(failure)} END"
        )

    def concat(self, *texts: str) -> str:
        return f"CONCAT({', '.join(texts)})"

    def seconds(self, stamp: str, cell: str) -> str:
        failure = double(f"CAST({cell} AS JSON)")
        return f"COALESCE(TO_SECONDS({stamp}) - TO_SECONDS('1970-01-01'), {failure})"


DIALECTS = {
    None: Dialect(),
    "sqlite": SQLite(),
    "postgres": PostgreSQL(),
    "duckdb": DuckDB(),
    "mysql": MySQL(),
}


def _overflow(condition: str) -> str:
    return f"ABS(CASE WHEN {condition} THEN -9223372036854775808 END)"


def double(expression: str) -> str:
    """A database would otherwise calculate in decimal, or divide whole numbers."""
    return f"CAST({expression} AS DOUBLE PRECISION)"


def joined(operator: str, terms: list[str], most: int) -> str:
    """The terms with an operator between them. Brackets keep a long chain from being as deep."""
    while len(terms) > most:
        terms = [f"({operator.join(terms[at : at + most])})" for at in range(0, len(terms), most)]
    return operator.join(terms)
