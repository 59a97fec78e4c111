from .covariance import Covariance as Covariance
from .forest import GLSForestRegressor as GLSForestRegressor
