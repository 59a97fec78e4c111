"""What differs on a GPU. The tests of training and dumping beside these use one too, if there is one."""

import numpy as np
import pytest
import torch

from clearwood.cnn import training
from clearwood.cnn.dump import observe
from clearwood.cnn.trunk import Trunk

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def trained(files, scratch, **settings):
    folder, images, pixels = files
    return training.train(Trunk.load(folder / "trunk"), images, pixels, training.Settings(**settings), scratch)


def test_a_gpu_dumps_what_a_cpu_does(files, tmp_path):
    network, crops = trained(files, tmp_path), torch.from_numpy(files[2][:])
    on_gpu, on_cpu = (observe(network.on(torch.device(name)), crops)[1]["bird"] for name in ("cuda", "cpu"))
    np.testing.assert_allclose(on_gpu.score, on_cpu.score, atol=0.01 * on_cpu.score.std())
    assert np.abs(on_gpu.contribution - on_cpu.contribution).sum() < 0.005 * np.abs(on_cpu.contribution).sum()
