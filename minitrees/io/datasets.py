"""The bundled data sets. Each is a gzipped CSV file, whose last column is the target."""

from __future__ import annotations

import io
from typing import NamedTuple

from ..core.errors import UnavailableError
from ..core.parts import resource


class Dataset(NamedTuple):
    task: str  # "classify" or "regress"
    about: str
    credit: str
    series: bool = False


DATASETS = {
    "basicmotions": Dataset(
        "classify",
        "80 smart-watch recordings of four activities",
        "a student project; UEA time series archive (A. Bagnall and others, 2018)",
        series=True,
    ),
    "iris": Dataset(
        "classify", "150 flowers of three species", "E. Anderson, 1935; R. A. Fisher, 1936"
    ),
    "wine": Dataset(
        "classify", "178 wines of three cultivars", "M. Forina and others; UCI repository"
    ),
    "breast_cancer": Dataset(
        "classify",
        "569 benign or malignant tumours",
        "W. H. Wolberg, W. N. Street and O. L. Mangasarian, 1995; UCI repository",
    ),
    "digits": Dataset(
        "classify",
        "1,797 written digits of 8 x 8 pixels",
        "E. Alpaydin and C. Kaynak, 1998; UCI repository",
    ),
    "diabetes": Dataset(
        "regress",
        "442 patients and their disease a year later",
        "B. Efron, T. Hastie, I. Johnstone and R. Tibshirani, 2004",
    ),
    "crabs": Dataset(
        "classify", "200 rock crabs of two colour forms", "N. A. Campbell and R. J. Mahon, 1974"
    ),
    "ames": Dataset("regress", "2,930 house sales in Ames, Iowa", "D. De Cock, 2011"),
}


def read_bundled(name: str) -> io.BytesIO:
    try:
        file = io.BytesIO(resource(f"io/bundled/{name}.csv.gz"))
    except OSError:
        raise UnavailableError(
            f"this copy of the package has no bundled data set {name!r}"
        ) from None
    file.name = name
    return file
