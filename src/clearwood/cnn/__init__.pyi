from .explainer import Explainer as Explainer
