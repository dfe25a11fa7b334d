"""What is always so in a small copy: one file, with single trees or rule sets on tables in memory.

Each table is keyed by a part, and holds for a copy that lacks it. Conditions are matched as the
source words them. One that is reworded there stops matching, so tests/test_vendoring.py checks the
copy's length, and that it gives the package's results.
"""

# A file with no other parts than these is a small copy. Any other copy has the options unasked.
OPTIONS = ["speed", "extras", "listen", "sklearn"]
SMALL = {"tree", "id3", "rules", *OPTIONS}

# What is false, empty or does nothing. "module: " limits a pattern to modules whose names start so.
NEVER = {
    "temporal": [
        r"[\w.]*schema\.(series|window|spacing)|X\.schema\.series != schema\.series",
        r"isinstance\(\w+, SeriesSet\)|holds_series\(X\)|getattr\(data, \"times\", None\)",
        r"(self|tree)\.losses|split\.loss is not None|whole_series",
    ],
    "io": [
        r"(self|table)\.(source|lines|written|twins|carried)|[\w.]*schema\.(dates|missing)",
        r"(field|fields\[at\])\.(percent|is_abridged|coded)|decimal == \",\"|dates is not None",
        r"data.matching: text\.rstrip\(.*\)",
    ],
    "bagging": [
        r"len\((ensemble|self)\.members\) > 1|[\w.]*ensemble\.link( != MEAN|\.adds_points)",
        r"models.base: self\.ensemble_ is None",
    ],
    "render": ["tree.text: depth >= max_depth"],
    "extras": [
        r"[\w.]*settings\.(max_features|extreme|penalty)",
        r"self\.used",
        r"models.trees: regularization",
        r"data.: isinstance\((X|data|case), Table\)|ready|(table|result)\.screened",
        r"data.screening: \"screened\" in table\.cache|result is not table",
        r"models.: isinstance\((estimator|inner|getattr\(self, name\)), \w+\)",
    ],
    "listen": [
        r"(wanted|muted|emit|check_scale|\w+\.note|notes\.append)\(.*\)",
        r"[\w.]*(tracing|reporting)",
    ],
    "speed": ["tree.binning: listed", r"tree.target: len\(entries\) > _MANY_CLASSES"],
}
ALWAYS = {
    "io": [r"tree.(text|ensemble): stats\.(value|counts)|is_known"],  # nothing is imported
    "bagging": [r"len\((ensemble|self)\.members\) == 1"],
    "extras": ["models.ruleset: tree is None"],
    "id3": [r"(self\.)?pooled", r"tree.pruning: own\.size"],
}

# Names and calls that mean something simpler.
SIMPLER = {
    "temporal": {
        r"\(Table, SeriesSet\)|Union\[Table, SeriesSet\]": "Table",
        r"(?m)^Data = .*": "",
        r"(: |-> |import )Data\b": r"\1Table",
        r"paired\(X, (\w+)\)": r"\1",
        r"\bdata\.steps\b": "data",
        r"cases\(self\.ensemble, stats\.size\)": 'counted(stats.size, "case")',
    },
    "bagging": {
        r"self\._predictor\(\)": "self._ensemble()",
        # One member needs no link and no base: its leaf's value is the answer.
        r"(?m)^ +(link: Link|base: Sequence|self\.link =|self\.base =).*\n": "",
        r"self\.link\.apply\(list\(map\(add, self\.base, (.*)\)\), 1\)": r"list(\1)",
        r'    "(n_estimators|bootstrap|oob_score|n_jobs)": .*\n(        .*\n)*': "",
    },
    "export": {  # Printing is then all that tells a tree from a list of rules.
        r"text = ensemble\.members\[0\]\.accept\(_Printer.*": "(member,) = ensemble.members\n"
        "        lines = _tree_lines(ensemble, member, max_depth) "
        "if isinstance(member, Tree) else ()\n"
        r'        text = "\\n".join(lines) or str(ensemble.rules())',
    },
    "io": {
        r"missing_cells\(schema\.missing\)": 'MISSING_AMONG_NUMBERS | {"NaT"}',
        r"(?m)^    coded: bool = False .*\n": "",
    },
    "extras": {
        r'    "(max_features|extreme|penalty)": .*\n(        .*\n)*': "",
        r"grower\.afresh": "grower",
        r"self\._candidates\(\)": "self.columns",
    },
    "id3": {  # Only its trees have branches that no case took.
        r"\.shown_leaves": ".leaves",
        r"branches\(tree, node\)": "tree.children[node]",
    },
    "speed": {r"(?<![\w.])(?<!def )by_class\(": "tuple("},
    "listen": {r"=span_of\(column\)": "=None"},
    "sklearn": {r"(?<!class )ArrayList\(": "list("},
}

# Public names that are not offered, and stay only if the copy itself uses them.
NOT_OFFERED = {
    "temporal": ["time_importances", "steps"],
    "explain": ["explain"],
    "render": ["_repr_svg_"],
    "extras": [
        *("Table", "split_target", "describe", "extent", "drop"),
        *("importances", "feature_importances_", "node_members", "regularization_"),
    ],
    "listen": ["listen", "note"],
    "sklearn": [
        *("__sklearn_tags__", "_estimator_type", "get_metadata_routing", "clone"),
        *("n_features_in_", "feature_names_in_"),
    ],
}

# Methods that are never called, though others of the same name are.
UNUSED = {
    "gp": [  # Every model of trees overrides these.
        *("Model.predict_one", "Model.importances", "Model._fit", "Model._scores"),
        *("Model._describe", "Model._predict", "Model._target", "TreeModel._learner"),
    ],
    "extras": [
        *("Table.__repr__", "Table.__getstate__", "RulesetClassifier._read"),
        *("Member.lineage", "RuleList.lineage"),
    ],
    "listen": ["ColumnTest.label", "Multiway.label"],
}
