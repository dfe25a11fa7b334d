"""Search a grammar with no tree at all: recover a formula from its values."""

import math

import minitrees as mt

arithmetic = mt.Plugin("arithmetic")


@arithmetic.operator("{0} plus {1}")
def add(a: float, b: float) -> float:
    return a + b


@arithmetic.operator("{0} times {1}")
def mul(a: float, b: float) -> float:
    return a * b


@arithmetic.operator("the sine of {0}")
def sin(a: float) -> float:
    return math.sin(a)


grammar = mt.Grammar.parse(
    "E = x @2 | 1..3 | add(E, E) | mul(E, E) | sin(E)",
    plugins=[arithmetic],
)
points = [(x / 2, 2 * (x / 2) + math.sin(x / 2)) for x in range(-6, 7)]


def squared_error(expression):
    return sum((grammar.evaluate(expression, {"x": x}) - y) ** 2 for x, y in points) / len(points)


def main():
    print(f"Looking for 2x + sin(x) among {grammar.count(depth=4):,} derivations.")
    for search in mt.MonteCarlo(5000, 4), mt.Genetic(500, 10, 4), mt.CrossEntropy(500, 10, 4):
        best = search.minimize(grammar, squared_error, random_state=0, size_penalty=0.001)
        print(f"{type(search).__name__:>12}: {best.expression}, loss {best.loss:.3f}")


if __name__ == "__main__":
    main()
