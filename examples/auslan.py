"""The walk-through of GBDTs.jl: telling eight Australian signs apart from a glove's sensors.

Usage: python -m examples.auslan PATH/auslan_youtube8.zip

The zip is the one published with GBDTs.jl. M. W. Kadous recorded the signs (UCI repository).
"""

import csv
import sys
import zipfile
from collections import Counter

import minitrees as mt

# Each node of the published tree: its test, the size of the test's derivation, and its children.
PUBLISHED = {
    1: ("G(middlebend_1 <= 0)", 4, 2, 13),
    2: ("F(middlebend_2 > 0.222222)", 4, 3, 12),
    3: ("G(littlebend_2 < 0.444444)", 4, 4, 5),
    5: ("F(yaw_2 > 0.691887)", 4, 6, 9),
    6: ("F(roll_2 > 0.347766 and forebend_2 >= 0.555556)", 8, 7, 8),
    9: ("F(thumbbend_2 >= 0.888889)", 4, 10, 11),
    13: ("G(roll_2 > 0.347766)", 4, 14, 15),
}


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        text = {name: archive.read(name).decode() for name in archive.namelist()}
    names, *rows = csv.reader(text["data.csv.gz"].splitlines())  # plain text, despite its name
    starts = [int(start) - 1 for start in text["_meta.txt"].split(",")]
    labels = text["labels.txt"].split()[1].split(",")
    recordings = [
        {name: list(map(float, values)) for name, values in zip(names, zip(*rows[start:end]))}
        for start, end in zip(starts, [*starts[1:], len(rows)])
    ]
    return mt.SeriesSet(recordings), labels


def apply_published_tree(X, y):
    """For each node: how many recordings reach it, how many pass its test, and its loss."""
    members, results = {1: range(len(y))}, {}
    for node, (text, size, if_true, if_false) in PUBLISHED.items():
        holds = mt.Formula(text).holds(X)
        members[if_true] = [i for i in members[node] if holds[i]]
        members[if_false] = [i for i in members[node] if not holds[i]]
        impurity = 0
        for side in members[if_true], members[if_false]:
            counts = Counter(y[i] for i in side).values()
            impurity += len(side) - sum(count * count for count in counts) / len(side)
        loss = 100 * impurity / len(members[node]) + 0.1 * size
        results[node] = len(members[node]), len(members[if_true]), round(loss, 2)
    return results


def main(path):
    X, y = read_zip(path)
    print("The published tree, applied directly:")
    for node, (reach, passed, loss) in apply_published_tree(X, y).items():
        print(f"  [{node}] {PUBLISHED[node][0]}: true for {passed} of {reach}, loss {loss}")

    tree = mt.GrammarTreeClassifier(grammar="classic", search=mt.MonteCarlo(2000, 5), max_depth=6)
    print(f"\nOur search, with the same grammar and loss:\n{tree.fit(X, y)}")
    print(f"\nTraining accuracy: {tree.score(X, y):.3f}\n\nThe signs at each node:")
    for node, members in tree.node_members(X).items():
        print(f"  [{node}] {', '.join(sorted({y[i] for i in members}))}")


if __name__ == "__main__":
    if len(sys.argv) == 2:
        main(sys.argv[1])
    else:
        print(__doc__)
