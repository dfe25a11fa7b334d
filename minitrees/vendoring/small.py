"""What is always so in a small copy: one file, with single trees or rule sets on tables in memory.

Conditions are matched as they are written in the source. One that is reworded there stops matching,
which makes the copy longer but never wrong.
"""

# A file with no other parts than these is a small copy. Any other copy has the options unasked.
OPTIONS = ["speed", "variants", "listen", "sklearn"]
SMALL = {"tree", "id3", "rules", *OPTIONS}

# Patterns of what is false or empty in the modules whose names start so.
NEVER = {
    "": [
        # There are no series,
        r"(\w+\.)*schema\.(series|window|spacing)|isinstance\(\w+, SeriesSet\)|holds_series\(X\)",
        r"getattr\(data, \"times\", None\)|X\.schema\.series != schema\.series",
        r"(self|tree)\.losses|split\.loss is not None",
        # no files,
        r"(self|table)\.(source|lines|written|twins|carried)|(\w+\.)*schema\.(dates|missing)",
        r"(field|fields\[at\])\.(percent|is_abridged)|decimal == \",\"",
        # and no ensembles.
        r"len\((ensemble|self)\.members\) > 1|(self\.)?ensemble\.link (!= MEAN|not in .*)",
    ],
    "tree.text": ["depth >= max_depth"],  # nothing is drawn
    "models.base": [r"self\.ensemble_ is None"],
}
ALWAYS = {
    "": [r"len\((ensemble|self)\.members\) == 1"],
    "tree.text": [r"stats\.(value|counts)"],  # nothing is imported
}
NEVER_WITHOUT = {
    "listen": r"wanted\(.*\)|(\w+\.)*(tracing|reporting)",
    "speed": r"listed|self\.code_of_top",
}

# Names and calls that mean something simpler without a part.
SIMPLER = {
    "temporal": {
        r"\(Table, SeriesSet\)|Union\[Table, SeriesSet\]": "Table",
        r"paired\(X, (\w+)\)": r"\1",
    },
    "bagging": {"-> Predictor:": "-> TreeEnsemble:"},
    "sklearn": {r"(?<!class )ArrayList\(": "list("},
}

# Public methods that are offered only with the part that they serve.
METHODS_OF = {
    "sklearn": ["__sklearn_tags__", "get_metadata_routing", "n_features_in_", "feature_names_in_"],
    "temporal": ["time_importances", "steps"],
    "render": ["_repr_svg_"],
    "io": ["split_target", "describe", "extent", "drop"],
    "listen": ["note"],
}
