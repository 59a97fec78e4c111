"""Files that earlier releases wrote, one folder per format version, still open and give what they gave."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from samples import field, planted_modes

from clearwood.cnn.dump import observe
from clearwood.cnn.network import Network
from clearwood.cnn.rationales import Rationales
from clearwood.modes import ModeTree
from clearwood.rules import RuleSetRegressor
from clearwood.spatial import GLSForestRegressor

CROPS = torch.from_numpy(np.random.default_rng(0).integers(256, size=(2, 224, 224, 3), dtype=np.uint8))
OUTPUTS = {
    "forest.safetensors": lambda path: GLSForestRegressor.load(path).predict_interval(field(1, 3)[0]),
    "rules.safetensors": lambda path: RuleSetRegressor.load(path).predict(field(1, 3)[0]),
    "tree.safetensors": lambda path: ModeTree.load(path).predict(*planted_modes(1, 2, filters=8)[:2]),
    "network.safetensors": lambda path: observe(Network.load(path), CROPS)[1]["bird"].score,
    "rationales.parquet": lambda path: Rationales.load(path, "bird").contribution.sum(axis=0),
}


@pytest.mark.parametrize("folder", sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda path: path.name)
@pytest.mark.parametrize("name", OUTPUTS)
def test_a_stored_file_gives_what_it_gave(folder, name):
    expected = json.loads((folder / "expected.json").read_text())[name]
    np.testing.assert_allclose(OUTPUTS[name](folder / name), expected, rtol=1e-4, atol=1e-5)
