# For type checkers and editors, which cannot follow the lazy imports of __init__.py.

from .core.errors import MinitreesError as MinitreesError
from .core.events import listen as listen
from .data.series import SeriesSet as SeriesSet
from .data.table import Table as Table
from .explain.permutation import permutation_importances as permutation_importances
from .explain.predicate_graph import PredicateGraph as PredicateGraph
from .exports import export as export
from .gp.estimators import GPClassifier as GPClassifier
from .gp.estimators import GPRegressor as GPRegressor
from .grammar.plugins import Condition as Condition
from .grammar.plugins import Plugin as Plugin
from .grammar.plugins import Signal as Signal
from .grammar.search import CrossEntropy as CrossEntropy
from .grammar.search import Exhaustive as Exhaustive
from .grammar.search import Genetic as Genetic
from .grammar.search import MonteCarlo as MonteCarlo
from .io.boosted import ImportedClassifier as ImportedClassifier
from .io.boosted import ImportedRegressor as ImportedRegressor
from .io.boosted_files import from_lightgbm as from_lightgbm
from .io.boosted_files import from_xgboost as from_xgboost
from .io.datasets import DATASETS as DATASETS
from .io.from_sklearn import from_sklearn as from_sklearn
from .io.model_file import load as load
from .io.model_file import save as save
from .io.reading import load_dataset as load_dataset
from .io.reading import read_data as read_data
from .io.reading import read_series as read_series
from .io.reading import read_table as read_table
from .models.bagging import BaggingClassifier as BaggingClassifier
from .models.base import clone as clone
from .models.forests import ForestClassifier as ForestClassifier
from .models.forests import ForestRegressor as ForestRegressor
from .models.id3 import ID3Classifier as ID3Classifier
from .models.metrics import accuracy as accuracy
from .models.metrics import classification_report as classification_report
from .models.metrics import confusion_matrix as confusion_matrix
from .models.metrics import r_squared as r_squared
from .models.metrics import rms_error as rms_error
from .models.ranking import average_precision as average_precision
from .models.ranking import brier_score as brier_score
from .models.ranking import log_loss as log_loss
from .models.ranking import roc_auc as roc_auc
from .models.ruleset import RulesetClassifier as RulesetClassifier
from .models.trees import TreeClassifier as TreeClassifier
from .models.trees import TreeRegressor as TreeRegressor
from .models.validation import cross_validate as cross_validate
from .models.validation import train_test_split as train_test_split
from .models.validation import validation_curve as validation_curve
from .render.draw import draw as draw
from .render.report.page import report as report
from .scorecard.estimators import ScorecardClassifier as ScorecardClassifier
from .scorecard.estimators import ScorecardRegressor as ScorecardRegressor
from .temporal.alarms import alarm_scores as alarm_scores
from .temporal.estimators import GrammarForestClassifier as GrammarForestClassifier
from .temporal.estimators import GrammarForestRegressor as GrammarForestRegressor
from .temporal.estimators import GrammarTreeClassifier as GrammarTreeClassifier
from .temporal.estimators import GrammarTreeRegressor as GrammarTreeRegressor
from .temporal.formula import Formula as Formula
from .temporal.grammars import Grammar as Grammar
from .temporal.monitor import Monitor as Monitor
from .temporal.steps import Steps as Steps

__version__: str

_HOMES: dict[str, str]
