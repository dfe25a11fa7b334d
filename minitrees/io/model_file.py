"""Model files: strict, versioned JSON. docs/model-files.md describes the format.

A file holds an estimator's name, its parameters, the schema, the classes, and what it learned.
Loading runs no code and trusts nothing, so each writer below is followed by a reader that checks
every part. Any estimator in the registry that is made of trees or rules needs no code here.
"""

from __future__ import annotations

import math
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from .. import __version__
from ..core.collector import collector_paused
from ..core.compat import require
from ..core.errors import InputError
from ..core.files import Path, write_atomically
from ..core.parts import optional
from ..core.text import listed, printable, short_repr
from ..data.columns import Field, blank
from ..data.schema import Schema
from ..models.abridged import abridged, named_by
from ..models.base import Classifier, Model
from ..models.registry import ESTIMATORS, estimator_class
from ..tree.criteria import GINI, gini
from ..tree.decision import Decision
from ..tree.ensemble import TreeEnsemble
from ..tree.links import LINKS, MEAN, SHARES, SOFTMAX
from ..tree.member import Member
from ..tree.predicates import MISSING_FAILS, MISSING_IN_FILES, InSet, Interval, Predicate
from ..tree.regularized import RegularizedTree
from ..tree.rules import RuleList
from ..tree.target import NodeStats, Sparse, by_class
from ..tree.tree import Tree
from .json_checks import LARGEST, checked, count, damaged, number, record, typed
from .migrations import MIGRATIONS, State

T = TypeVar("T")

FORMAT = "minitrees model"
VERSION = len(MIGRATIONS) + 1
MAX_BYTES = 1_000_000_000
MAX_NESTING = 40  # of parameters, which hold lists, dicts and other models' parameters

_LAID_OUT_UP_TO = 500_000  # characters; nobody reads a longer file
_LINE = 160
_NO_JSON = "export the model as Python instead: export(model, 'python') (fit -o model.py)"
_PLAIN = (str, int, float, bool)
_FEATURE_AND_MISSING = attrgetter("feature", "missing")
_BLEND = {"regularization": partial(number, low=0, high=1), "max_height": count}


@collector_paused()
def save(model: Any, path: Path) -> None:
    """Write a fitted model to a JSON file, which every later release can `load`.

    model: any of the package's estimators. A parameter that is a function, such as a custom
        `criterion` or `loss`, is left out, since the model predicts without it.
    path: the file to write. If writing fails, an earlier file of that name stays whole.
    """
    json = require("json", "saving a model", _NO_JSON)
    state = {"format": FORMAT, "version": VERSION, "written_by": __version__, **model_state(model)}
    dump = partial(json.dumps, ensure_ascii=False, allow_nan=False, check_circular=False)
    try:
        text = dump(state, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise InputError(f"the model holds a value that JSON cannot: {error}") from error
    if len(text) <= _LAID_OUT_UP_TO:
        text = _laid_out(state, dump)
    content = f"{text}\n".encode("utf-8", "backslashreplace")
    _check_size("the model", len(content))
    _check_nesting(state)
    write_atomically(path, content)


@collector_paused()
def load(path: Path, plugins: Iterable[Any] = ()) -> Any:
    """The fitted model in a file that `save` wrote. Loading runs no code from the file.

    path: the file to read.
    plugins: the `Plugin` objects that define any operators of your own in the model's formulas.
    """
    json = require("json", "loading a model", _NO_JSON)
    with untrusted(path, "load", start=b"{") as content:
        try:
            state = json.loads(content, parse_constant=_refuse_constant, object_pairs_hook=_object)
        except (json.JSONDecodeError, UnicodeError) as error:
            raise InputError(f"it is damaged, or not JSON: {error}") from error
        version = _take_version(state)
        _check_nesting(state)
        return model_from_state(state, tuple(plugins), version)


# The file


@contextmanager
def untrusted(path: Path, verb: str, start: bytes = b"") -> Iterator[bytes]:
    """A file's content. Whatever goes wrong in using it becomes an error that names the file."""
    name = printable(os.fspath(path))
    try:
        with open(path, "rb") as file:
            _check_size("it", os.fstat(file.fileno()).st_size)
            # The start is checked first, so that a data file given by mistake is not read whole.
            content = bytearray(file.read(4096))
            if not content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(start):
                raise InputError("it is not a model file" if content else "it is empty")
            while block := file.read(1 << 24):  # A pipe does not know its size.
                content += block
                _check_size("it", len(content))
        yield bytes(content)
    except InputError as error:
        raise InputError(f"cannot {verb} {name}: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error
    except MemoryError:
        raise InputError(f"cannot {verb} {name}: there is not enough memory") from None
    except RecursionError:
        raise InputError(f"cannot {verb} {name}: {damaged('it is nested too deeply')}") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        # Catching these here keeps each reader short.
        fault = damaged(f"a part is missing or of the wrong type ({short_repr(error)})")
        raise InputError(f"cannot {verb} {name}: {fault}") from error


def _check_size(what: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{what} is over the limit of {MAX_BYTES // 10**6:,} MB for a model file")


def _check_nesting(state: State) -> None:
    level: list[Any] = [state.get("parameters")]
    for _ in range(MAX_NESTING):
        groups = (v.values() if type(v) is dict else v for v in level if type(v) in (dict, list))
        level = [value for group in groups for value in group]
    if level:
        raise InputError(f"the parameters are nested beyond the limit of {MAX_NESTING} levels")


def _take_version(state: State) -> int:
    """Check and remove the keys that describe the file, and return its version."""
    if state.pop("format", None) != FORMAT:
        raise InputError("it is JSON, but not a model file")
    version, release = state.pop("version", None), state.pop("written_by", None)
    if type(version) is not int or version < 1:
        raise damaged(f"its version cannot be {short_repr(version)}")
    if version > VERSION:
        raise InputError(
            f"it has a newer format (version {short_repr(version)}, from release "
            f"{short_repr(release)}) than release {__version__} reads (up to {VERSION}); "
            "upgrade to open it"
        )
    return version


def _refuse_constant(constant: str) -> None:
    raise damaged(f"{constant} is not allowed in JSON")


def _object(pairs: list[tuple[str, Any]]) -> State:
    entries = dict(pairs)
    if len(entries) < len(pairs):
        raise damaged(f"an object has a key twice: {short_repr([key for key, _ in pairs])}")
    return entries


def _laid_out(value: Any, dump: Callable[[Any], str], indent: str = "") -> str:
    """JSON with a line for each field, node or rule."""
    line, inner = dump(value), indent + "  "
    if len(line) > _LINE and type(value) is dict:
        items = [f"{dump(key)}: {_laid_out(item, dump, inner)}" for key, item in value.items()]
    elif type(value) is list and value and all(type(item) in (dict, list) for item in value):
        items = [_laid_out(item, dump, inner) for item in value]
    else:
        return line
    return f"{line[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{line[-1]}"


# The estimator and its parameters


def model_state(model: Model) -> State:
    """All that is needed to rebuild a fitted model, as JSON values."""
    state = _estimator_state(model)
    state["schema"] = _schema_state(abridged(model._schema(), named_by(model)))
    state["classes"] = model._classes
    if model._classes:
        state["decision"] = model._decision._asdict()
    if operators := _plugin_operators(model):
        state["plugin_operators"] = operators
    state["learned"] = model._state()
    return state


def model_from_state(state: Any, plugins: Sequence[Any] = (), version: int = VERSION) -> Any:
    """The model that `model_state` described. It is called under `untrusted`."""
    parts = ["model", "parameters", "schema", "classes", "learned"]
    record("a model", state, parts, ["plugin_operators", "decision"])
    for migrate in MIGRATIONS[version - 1 :]:
        migrate(state)
    needed = typed("plugin_operators", state.get("plugin_operators", []), list)
    if absent := [name for name in needed if not any(name in p.operators for p in plugins)]:
        raise InputError(
            f"it needs the plugin that defines {listed(absent)}; "
            "pass plugins=[Plugin.load(FILE)] (--plugin FILE)"
        )
    model = _load_estimator(state, plugins)
    classes = typed("classes", state["classes"], list if isinstance(model, Classifier) else None)
    if classes == []:
        raise damaged("it has no classes")
    model._adopt(_load_schema(state["schema"]), classes and _distinct("classes", classes))
    model._restore(typed("learned", state["learned"], dict), plugins)
    model._mark_used()
    if classes:
        model._decide_by(_load_decision(state["decision"], len(classes)))
    return model


def _load_decision(state: Any, n_classes: int) -> Decision:
    positive, threshold = Decision(**record("the decision", state, Decision._fields))
    if threshold is not None and (positive is None or n_classes < 2):
        raise damaged("a threshold needs a positive class and another")
    return Decision(
        None if positive is None else count("the positive class", positive, n_classes - 1),
        None if threshold is None else number("the threshold", threshold, 0, 1),
    )


def _plugin_operators(model: Model) -> list[str]:
    """The operators of plugins that a model's formulas use."""
    ensemble = getattr(model, "ensemble_", None)
    if not ensemble or not ensemble.schema.series:
        return []
    tests = {test for member in ensemble.members for test in member.tests()}
    return sorted({name for test in tests for name in test.formula.plugin_operators()})


def _estimator_state(model: Any) -> State:
    """Every parameter is written, so that a later change of a default changes no saved model."""
    name = type(model).__name__
    if name not in ESTIMATORS or type(model) is not estimator_class(name):
        raise InputError(f"only our own models can be saved, not a {name}")
    parameters = model.get_params(deep=False).items()
    return {"model": name, "parameters": {key: _encode(model, key, v) for key, v in parameters}}


def _load_estimator(state: State, plugins: Sequence[Any]) -> Model:
    if typed("the model's kind", state["model"], str) not in ESTIMATORS:
        raise damaged(f"there is no kind of model called {short_repr(state['model'])}")
    kind = estimator_class(state["model"])
    saved = record("the list of parameters", state["parameters"], [], kind._defaults())
    return kind(**{name: _decode(kind, name, value, plugins) for name, value in saved.items()})


class Unsaved(NamedTuple):
    """Stands in a loaded model for a parameter that is code. `saved` is what the file said."""

    saved: State

    def __repr__(self) -> str:
        return "<left out of the model file; set it before fitting again>"


def _encode(model: Model, name: str, value: Any) -> Any:
    """A parameter's value. What JSON lacks becomes an object whose one key names its type."""

    def each(items: Iterable[Any]) -> list[Any]:
        return [_encode(model, name, item) for item in items]

    if hasattr(value, "tolist"):  # numpy's arrays and scalars, and pandas' column names
        value = value.tolist()
    if type(value) is float and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, _PLAIN):
        return value
    if isinstance(value, (list, range)):
        return each(value)
    if type(value) is tuple:
        return {"tuple": each(value)}
    if isinstance(value, Set):
        return {"set": each(sorted(value, key=repr))}
    if isinstance(value, Mapping):
        return {"dict": list(map(each, value.items()))}
    if isinstance(value, Model):
        return {"estimator": _estimator_state(value)}
    if isinstance(value, Unsaved):
        return {"object": value.saved}
    saved = None if callable(value) else model._save_param(name, value)
    return {"object": saved or {"code": getattr(value, "__name__", type(value).__name__)}}


def _decode(kind: type[Model], name: str, saved: Any, plugins: Sequence[Any]) -> Any:
    if type(saved) is list:
        return [_decode(kind, name, item, plugins) for item in saved]
    if type(saved) is not dict:
        return saved
    ((tag, inner),) = saved.items()
    if tag == "object":
        is_code = "code" in typed(name, inner, dict)
        value = None if is_code else kind._load_param(name, inner, plugins)
        return Unsaved(inner) if value is None else value
    if tag == "estimator":
        return _load_estimator(record(name, inner, ["model", "parameters"]), plugins)
    if tag == "float":
        return float(typed(name, inner, str))
    container = {"tuple": tuple, "set": set, "dict": dict}[tag]
    return container(_decode(kind, name, typed(name, inner, list), plugins))


# The schema


def _distinct(name: str, saved: Any) -> tuple[Any, ...]:
    """Labels, categories or names: plain values that all differ."""
    values: tuple[Any, ...] = checked(name, saved, [_PLAIN])
    if len(set(values) - {math.inf, -math.inf}) < len(values):
        raise damaged(f"{name} must all differ, and be finite")
    return values


def _duration(name: str, saved: Any) -> float | None:
    return None if saved is None else number(name, saved, math.ulp(0))


_FIELD = {
    "name": (str,),
    "kind": (str,),
    "categories?": _distinct,
    "span?": [partial(number, low=-1e301, high=1e301)],
    "digits?": partial(count, high=17),
    **dict.fromkeys(["percent?", "exact?", "coded?"], (bool,)),
}
_SCHEMA = {
    "fields": [_FIELD],
    "decimal?": {None, ".", ","},
    "date_order?": {None, "dmy", "mdy", "ymd"},
    "window?": (int, str, None),
    "window_rows?": (int, None),
    "event?": (*_PLAIN, None),
    **dict.fromkeys(["series?", "named?"], (bool,)),
    **dict.fromkeys(["target?", "id?", "time?", "until?"], (str, None)),
    **dict.fromkeys(["step?", "spacing?"], _duration),
    **dict.fromkeys(["missing", "attributes?", "dates?"], [(str,)]),  # noqa: RUF024
}


def _schema_state(schema: Schema) -> State:
    return {**_with_lists(schema._asdict()), "fields": list(map(_field_state, schema.fields))}


def _field_state(field: Field) -> State:
    entries = {**field._asdict(), "digits": getattr(field.name, "digits", 0), "used": None}
    return _with_lists({key: value for key, value in entries.items() if value or key == "name"})


def _with_lists(state: State) -> State:
    return {key: list(value) if type(value) is tuple else value for key, value in state.items()}


def _load_schema(state: Any) -> Schema:
    entries = checked("the schema", state, _SCHEMA)
    schema = Schema(**{**entries, "fields": tuple(_field(**saved) for saved in entries["fields"])})
    if not _distinct("the fields' names", [saved["name"] for saved in entries["fields"]]):
        raise damaged("it has no fields")
    if schema.window is not None:
        if not schema.series:
            raise damaged("a model of a table has no window")
        optional("temporal.steps").length_of("its window", schema.window, 1)
    return optional("io.date_features").restored(schema, damaged) if schema.dates else schema


def _field(name: str, digits: int = 0, **entries: Any) -> Field:
    field = Field(
        optional("io.numerals").RoundedName.of(name, digits) if digits else name, **entries
    )
    kind, categories, span = field.kind, field.categories, field.span
    if field[:3] not in ((name, "numeric", ()), blank(name, 0, categories).field[:3]):
        raise damaged(f"{short_repr(name)} cannot be {short_repr(kind)} with {listed(categories)}")
    if span is not None and (len(span) != 2 or span[0] > span[1]):
        raise damaged(f"{short_repr(name)} cannot span {short_repr(span)}")
    return field


# Trees and rules
#
# A tree is its nodes in preorder, each with its depth, so no file can describe a cycle. Tests and
# stats stand where they are used or, with several members, once each in a list that all share.


def ensemble_state(ensemble: TreeEnsemble) -> State:
    state: State = {"link": ensemble.link.name}
    if any(ensemble.base):
        state["base"] = list(ensemble.base)
    if isinstance(ensemble, RegularizedTree):
        state["blend"] = {name: getattr(ensemble, name) for name in _BLEND}
    if len(ensemble.members) == 1:
        writer = _MemberWriter(lambda test: test.state(), _stats_state)
        return {**state, "members": [writer.member(ensemble.members[0])]}
    # Each new test or summary gets the next number.
    tests: dict[Any, int] = defaultdict(lambda: len(tests))
    stats: dict[Any, int] = defaultdict(lambda: len(stats))
    writer = _MemberWriter(tests.__getitem__, stats.__getitem__)
    members = [writer.member(member) for member in ensemble.members]
    state["tests"] = [test.state() for test in tests]
    state["summaries"] = list(map(_stats_state, stats))
    return {**state, "members": members}


def load_ensemble(
    state: State, schema: Schema, classes: list[Any] | None, plugins: Sequence[Any]
) -> TreeEnsemble:
    """The ensemble that `ensemble_state` described, if it is sound in every part."""
    reader = _MemberReader(state, schema, classes, plugins)
    members = reader.members(typed("members", state.get("members"), list))
    link = LINKS.get(state["link"])
    if link is None or (link != MEAN and (link in (SHARES, SOFTMAX)) != bool(classes)):
        raise damaged(f"the link cannot be {short_repr(state['link'])}")
    base = _load_vector("the base", state["base"], classes) if "base" in state else None
    if classes and link != SOFTMAX:  # the values are then probabilities or votes
        for value in {value for member in members for value in member.values}:
            if base or min(value) < 0 or not 0 < math.fsum(value) <= 1 + 1e-6:
                raise damaged(f"{short_repr(list(value))} cannot be a leaf's probabilities")
    if "blend" in state:
        is_binary = all(len(split) == 2 for split in reader.splits)
        if classes or schema.series or len(members) > 1 or not is_binary:
            raise damaged("only one binary regression tree on a table can be blended")
        return RegularizedTree(schema, members[0], **checked("the blend", state["blend"], _BLEND))
    return TreeEnsemble(schema, classes, members, link, base)


class _MemberWriter(NamedTuple):
    """Writes members. `test` and `stats` give either a JSON object or its number in a list."""

    test: Callable[[Predicate], Any]
    stats: Callable[[NodeStats], Any]

    def member(self, member: Member) -> State:
        state = member.accept(self)
        if member.values != [stats.value for stats in member.stats]:
            state["values"] = list(map(_vector_state, member.values))
        return state

    def tree(self, tree: Tree) -> State:
        tests = [None, *map(self.test, tree.predicates[1:])]
        stats = (None if _is_sum(tree, n) else self.stats(own) for n, own in enumerate(tree.stats))
        state: State = {"nodes": list(map(list, zip(tree.depths, tests, stats)))}
        if losses := [[node, loss] for node, loss in tree.losses.items() if math.isfinite(loss)]:
            state["losses"] = losses
        return state

    def rule_list(self, rules: RuleList) -> State:
        pairs = zip(rules.premises, map(self.stats, rules.stats))
        return {
            "rules": [{"if": list(map(self.test, tests)), "then": then} for tests, then in pairs]
        }


def _pool(name: str, saved: Any, read: Callable[[Any], T]) -> Callable[[Iterable[Any]], list[T]]:
    """A reader of tests or summaries, each written in place or as a number in a shared list."""
    shared = list(map(read, typed(f"the {name} list", saved, list)))
    size = len(shared)

    def in_place(entry: Any) -> T:
        if type(entry) is int:
            raise damaged(f"there is no {name} number {short_repr(entry)}")
        return read(entry)

    return lambda entries: [
        shared[e] if type(e) is int and 0 <= e < size else in_place(e) for e in entries
    ]


class _MemberReader:
    """Reads the members of one ensemble."""

    def __init__(
        self, state: State, schema: Schema, classes: list[Any] | None, plugins: Sequence[Any]
    ) -> None:
        self.classes, self.predicates = classes, _PredicateReader(schema, plugins)
        self.tests = _pool("test", state.get("tests", []), self.predicates.read)
        self.stats = _pool("summary", state.get("summaries", []), partial(_load_stats, classes))
        # Each node's tests, under their ids. Trees repeat them, and each is checked only once.
        self.splits: dict[tuple[int, ...], list[Predicate]] = {}

    def members(self, saved: list[Any]) -> list[Any]:
        are_rules = {"rules" in typed("a member", state, dict) for state in saved}
        if len(are_rules) != 1:
            raise damaged("its members must be either trees or lists of rules")
        members = list(map(self.rule_list if self.classes and any(are_rules) else self.tree, saved))
        for member, state in zip(members, saved):
            if "values" in state:
                values = typed("values", state["values"], list)
                if len(values) != len(member.stats):
                    raise damaged("a member needs a value for each node or rule")
                member.values = [_load_vector("a leaf's value", v, self.classes) for v in values]
            if not all(member.values):
                raise damaged("a node has no value")
        for branches in self.splits.values():
            if not self.predicates.is_partition(branches):
                shown = short_repr("; ".join(map(str, branches)))
                raise damaged(f"exactly one of a node's branches must hold, unlike {shown}")
        return members

    def tree(self, state: Any) -> Tree:
        nodes = record("a tree", state, ["nodes"], ["losses", "values"])["nodes"]
        if set(map(type, nodes)) != {list} or set(map(len, nodes)) != {3}:
            raise damaged("a tree needs nodes, each a list of its depth, its test and its summary")
        depths, tests, stats = zip(*nodes)
        if set(map(type, depths)) != {int} or depths[0] != 0 or tests[0] is not None:
            raise damaged("depths must be whole numbers, from a root with depth 0 and no test")
        tree, predicates = Tree(), self.tests(tests[1:])
        tree.parents = _parents(depths)
        tree.predicates = [None, *predicates]
        tree.stats = self._with_sums(tree, stats) if None in stats else self.stats(stats)
        if not tree.stats[0].weight:
            raise damaged("a tree has no cases")
        for node, loss in typed("losses", state.get("losses", []), list):
            count("a node", node, len(tree) - 1)
            tree.losses[node] = _finite("loss", loss)
        branches: dict[int, list[Predicate]] = defaultdict(list)
        for parent, predicate in zip(tree.parents[1:], predicates):
            branches[parent].append(predicate)
        self.splits.update({tuple(map(id, split)): split for split in branches.values()})
        return tree

    def _with_sums(self, tree: Tree, saved: Sequence[Any]) -> list[NodeStats]:
        stats: list[Any] = [None if entry is None else self.stats([entry])[0] for entry in saved]
        for node in reversed(range(len(tree))):
            if stats[node] is None:
                below = [stats[child].counts for child in tree.children[node]]
                if not (below and all(below)):
                    raise damaged(f"node {node + 1} needs a summary, or children with counts")
                counts = tuple(map(sum, zip(*below)))
                stats[node] = GINI.stats(counts, counts)
        return stats

    def rule_list(self, state: Any) -> RuleList:
        shape = {"rules": [{"if": (list,), "then": (int, dict)}], "values?": (list,)}
        rules = checked("a list of rules", state, shape)["rules"]
        premises = [tuple(self.tests(rule["if"])) for rule in rules]
        if not premises or premises[-1] or not all(premises[:-1]):
            raise damaged("the last rule, and no other, must be free of premises")
        return RuleList(premises, self.stats([rule["then"] for rule in rules]))


def _parents(depths: Sequence[int]) -> list[int]:
    """In preorder, a node's parent is the latest node one level up."""
    parents, latest, previous = [-1], [0] * len(depths), 0
    for node, depth in enumerate(depths[1:], 1):
        if not 0 < depth <= previous + 1:
            raise damaged(f"node {node + 1} cannot have depth {short_repr(depth)}")
        parents.append(latest[depth - 1])
        latest[depth], previous = node, depth
    return parents


def _is_sum(tree: Tree, node: int) -> bool:
    """Whether a node has many classes, and stats that follow from its children's counts."""
    size, weight, value, impurity, counts = tree.stats[node]
    if not (isinstance(counts, Sparse) and isinstance(value, Sparse) and tree.children[node]):
        return False
    shares = [n / size for n in counts.amounts]
    return (weight, list(value.amounts), impurity) == (size, shares, gini(counts.amounts, size))


def _vector_state(vector: Sequence[Any]) -> Any:
    """A list or, where most classes have zero, an object with the positions of the others."""
    if isinstance(vector, Sparse) and 2 * len(vector.positions) < len(vector):
        return dict(zip(map(str, vector.positions), vector.amounts))
    return list(vector)


def _stats_state(stats: NodeStats) -> State:
    state = {"cases": stats.size, "value": _vector_state(stats.value)}
    if stats.counts:
        state["counts"] = _vector_state(stats.counts)
    if stats.weight != stats.size:
        state["weight"] = stats.weight
    if stats.impurity > 0:
        state["impurity"] = stats.impurity
    return state


def _finite(name: str, value: Any) -> float:
    return number(name, value, -sys.float_info.max, sys.float_info.max)


def _share(name: str, value: Any) -> float:
    return number(name, value, 0, 1 + 1e-9)


def _load_stats(classes: list[Any] | None, state: Any) -> NodeStats:
    record("a summary", state, ("cases", "value"), ("weight", "impurity", "counts"))
    size, saved = count("cases", state["cases"]), state.get("counts", [])
    counts = () if saved == [] else _load_vector("a count", saved, classes, count)
    if counts and (not classes or sum(counts) != size):
        raise damaged(f"{short_repr(saved)} must count the {size} cases by class")
    saved = state["value"]
    name, read = ("a share", _share) if classes else ("a mean", number)
    value = () if saved == [] else _load_vector(name, saved, classes, read)
    if classes and value and abs(math.fsum(value) - 1) > 1e-6:
        raise damaged(f"the shares {short_repr(saved)} do not add up to 1")
    weight = number("a weight", state.get("weight", size), 0)
    impurity = number("impurity", state.get("impurity", 0), 0, LARGEST**2)
    return NodeStats(size, weight, value, impurity, counts)


def _load_vector(
    name: str, saved: Any, classes: list[Any] | None, read: Callable[[str, Any], Any] = number
) -> Any:
    if classes and type(saved) is dict:
        entries = [read(name, 0)] * len(classes)
        for position, amount in saved.items():
            entries[count("a class", int(position), len(classes) - 1)] = read(name, amount)
    elif len(typed(name, saved, list)) == len(classes or [None]):
        entries = [read(name, amount) for amount in saved]
    else:
        raise damaged(f"{name} must hold one number for each class, or just one")
    return by_class(tuple(entries))


class _PredicateReader:
    """Rebuilds predicates from their `state()`. The schema says which kind each one must be."""

    def __init__(self, schema: Schema, plugins: Sequence[Any]) -> None:
        self.schema, self.series, self.plugins = schema, schema.series, plugins
        self.fields = {field.name: field for field in schema.fields}
        self.categories = {f.name: dict(zip(f.categories, f.categories)) for f in schema.fields}

    def read(self, state: Any) -> Predicate:
        if self.series:
            return self._formula(record("a test", state, ["formula"])["formula"])
        field = self._field(typed("a test", state, dict).get("feature"))
        missing = MISSING_IN_FILES.index(state.get("gaps", "fail"))
        return (self._interval if field.kind == "numeric" else self._in_set)(field, state, missing)

    def is_partition(self, branches: Sequence[Any]) -> bool:
        """Whether there are two branches or more, and exactly one of them holds for any case."""
        if len(branches) < 2:
            return False
        first, second, *others = branches
        if self.series:
            return not others and (second in first.opposites() or first in second.opposites())
        features, missing = zip(*map(_FEATURE_AND_MISSING, branches))
        if len(set(features)) > 1 or missing.count(MISSING_FAILS) != len(branches) - 1:
            return False
        if self.fields[first.feature].kind == "numeric":  # Each must start where another ends.
            end = -math.inf
            for _, low, high, _ in sorted(branches):
                if low < high:
                    end = high if low == end else math.nan
            return end == math.inf
        # One branch must take all but the categories that the others list, once each.
        excluded = [set(b.values) for b in branches if b.negated]
        included = [value for b in branches if not b.negated for value in b.values]
        return excluded == [set(included)] and len(excluded[0]) == len(included)

    def _field(self, name: Any) -> Field:
        if typed("a test's feature", name, str) not in self.fields:
            raise damaged(f"a test reads {short_repr(name)}, which is not among the fields")
        return self.fields[name]

    def _interval(self, field: Field, state: State, missing: int) -> Predicate:
        if state.get("in") == []:
            record("a test", state, ["feature", "in"], ["gaps"])
            return Interval(field.name, math.inf, math.inf, missing)
        record("a test", state, ["feature"], ["above", "at_most", "gaps"])
        low = _finite("a threshold", state["above"]) if "above" in state else -math.inf
        high = _finite("a threshold", state["at_most"]) if "at_most" in state else math.inf
        if low >= high:
            raise damaged(f"no number is above {low} and at most {high}")
        return Interval(field.name, low, high, missing)

    def _in_set(self, field: Field, state: State, missing: int) -> Predicate:
        key = "not_in" if "not_in" in state else "in"
        record("a test", state, ["feature", key], ["gaps"])
        known, saved = self.categories[field.name], typed("a test's categories", state[key], list)
        if field.ignored or not known.keys() >= set(saved) or len(set(saved)) < len(saved):
            raise damaged(f"{short_repr(field.name)} lacks the categories {short_repr(saved)}")
        values = tuple(map(known.__getitem__, saved))  # The schema's own, since 1 equals 1.0.
        return InSet(field.name, values, key == "not_in", missing, field.categories)

    def _formula(self, text: Any) -> Predicate:
        formula = optional("temporal.formula").Formula(typed("a formula", text, str), self.plugins)
        for channel in formula.channels():
            self._field(channel)
        test: Predicate = optional("temporal.predicate").FormulaTest.of(formula, self.schema)
        return test
