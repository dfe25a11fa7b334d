"""Tell the two colour forms of a crab apart with a Gaussian process, as GaussianProcesses.jl does.

    python -m examples.crabs           a short version, in a few seconds
    python -m examples.crabs --full    the published 5,000 iterations, in about a minute

It writes three pictures to the current folder.
"""

import math
import random
import sys
from pathlib import Path

import minitrees as mt
from minitrees.gp import GP, MALA, Bernoulli, Matern32, Normal
from minitrees.render.gp_pictures import draws_svg, traces_svg

full = "--full" in sys.argv[1:]

table, colours = mt.load_dataset("crabs")
order = random.Random(0).sample(range(200), 200)
X = [list(table.row(row).values()) for row in order]
y = [int(colours[row] == colours[0]) for row in order]
X_train, y_train, X_test, y_test = X[:100], y[:100], X[100:], y[100:]


def report(probabilities):
    of_truth = [p if label else 1 - p for p, label in zip(probabilities, y_test)]
    accuracy = sum(p > 0.5 for p in of_truth) / len(of_truth)
    log_loss = -sum(map(math.log, of_truth)) / len(of_truth)
    print(f"\nOn the other 100 crabs: accuracy {accuracy:.2f}, log loss {log_loss:.3f}\n")


# Zero mean, and a Matern 3/2 kernel with a length scale for each unscaled measurement.
flat = GP(X_train, y_train, Matern32([1.0] * 5), Bernoulli())
print(f"Log posterior at the start, with no priors: {flat.log_posterior(flat.start)[0]:.3f}\n")

print("The published run: MALA on the whitened values and the parameters at once.\n")
priors = {"length_scale": Normal(0, 2), "scale": Normal(0, 2)}
gp = GP(X_train, y_train, Matern32([1.0] * 5, priors=priors), Bernoulli())
iterations = 5000 if full else 150
published = MALA(step_size=0.1, iterations=iterations, burn_in=iterations // 5, thin=5, chains=1)
posterior = gp.sample(published, whitened=True, keep=800)
print(posterior.diagnostics)
lines = [posterior.predict_y(X_test, draw).mean for draw in range(len(posterior.draws))]
report([sum(column) / len(lines) for column in zip(*lines)])
Path("crabs_traces.svg").write_text(traces_svg(posterior.diagnostics), encoding="utf-8")
Path("crabs_draws.svg").write_text(draws_svg(lines, y_test), encoding="utf-8")

print("GPClassifier: scaled features, wider priors, and MALA with f integrated out.\n")
model = mt.GPClassifier() if full else mt.GPClassifier(iterations=150)
model.fit(table.take(order[:100]), y_train)
print(model)
report([shares[1] for shares in model.predict_proba(table.take(order[100:]))])
mt.draw(model, "crabs_model.svg")
