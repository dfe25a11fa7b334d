"""The README's picture: a tree of temporal tests, with real recordings on each side of each test.

Run `python -m examples.readme_picture docs/tree.svg` to renew it.
"""

import sys

import minitrees as mt

path = sys.argv[1] if len(sys.argv) > 1 else "tree.svg"
X, y = mt.load_dataset("basicmotions")
model = mt.GrammarTreeClassifier().fit(X, y)
mt.draw(model, path, data=(X, y))
print(f"{model}\nwrote {path}")
