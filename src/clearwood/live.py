"""Which filters count as live, for a network's quality and for a mode's sparsity alike."""

import numpy as np

LIVE_SHARE = 0.1


def live_filters(fires: np.ndarray) -> np.ndarray:
    """Mark the filters that fire on at least a tenth of the positives. `fires` is (positives, filters)."""
    return fires.mean(axis=0) >= LIVE_SHARE
