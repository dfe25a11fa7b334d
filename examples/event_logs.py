"""Find why machines fail, from logs that mix numbers, flags and categories.

The logs are generated with three known causes of failure, so the tree's answer can be checked.
"""

import random
from collections import Counter

import minitrees as mt

CAUSES = ("overheating", "door opened in a spin", "leak")


def machine_log(cause, rng):
    """Every log has a hot spell, an open door, a surge and a drop. Only their form is at fault."""
    length = rng.randint(70, 130)
    mode = []
    while len(mode) < length:
        for phase in "fill", "wash", "spin":
            mode += [phase] * rng.randint(6, 14)
    log = {
        "temperature": [rng.gauss(60, 3) for _ in range(length)],
        "pressure": [rng.gauss(2, 0.1) for _ in range(length)],
        "water": [rng.gauss(30, 1) for _ in range(length)],
        "door": [False] * length,
        "mode": mode[:length],
    }
    start = rng.randrange(length - 16)
    for step in range(rng.randint(10, 15) if cause == "overheating" else rng.randint(1, 6)):
        log["temperature"][start + step] += 25
    in_spin = cause == "door opened in a spin"
    log["door"][rng.choice([t for t in range(length) if (mode[t] == "spin") == in_spin])] = True
    surge = rng.randrange(length - 6)
    log["pressure"][surge] += 1
    drops = [t for t in range(length) if (1 <= t - surge <= 5) == (cause == "leak")]
    log["water"][rng.choice(drops)] -= 10
    return log


def make_logs(count, seed):
    rng = random.Random(seed)
    causes = [rng.choice(CAUSES) if rng.random() < 0.5 else "none" for _ in range(count)]
    labels = ["ok" if cause == "none" else "failed" for cause in causes]
    return [machine_log(cause, rng) for cause in causes], labels, causes


def main():
    logs, labels, causes = make_logs(400, seed=0)
    tree = mt.GrammarTreeClassifier().fit(logs, labels)
    print(tree)
    new_logs, new_labels, _ = make_logs(400, seed=1)
    print(f"\nAccuracy on new logs: {tree.score(new_logs, new_labels):.3f}")

    print("\nThe tree saw only 'ok' and 'failed'. The true causes of the logs at each node:")
    for node, members in tree.node_members(logs).items():
        print(f"  [{node}] {dict(Counter(causes[member] for member in members))}")

    print(f"\nOne leak, explained:\n{tree.explain(logs[causes.index('leak')])}")


if __name__ == "__main__":
    main()
