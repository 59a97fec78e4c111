from .estimators import RuleSetClassifier as RuleSetClassifier
from .estimators import RuleSetRegressor as RuleSetRegressor
