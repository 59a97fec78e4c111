import numpy as np
import pytest
import torch
import torchvision
from networks import write_matconvnet
from safetensors.torch import save_file
from scipy.io import loadmat
from scipy.signal import correlate

from clearwood.cnn.trunk import Trunk
from clearwood.cnn.weights import IMAGENET_MEAN, IMAGENET_STD, pretrained_trunk
from clearwood.errors import InputError

CROPS = torch.randint(256, (1, 224, 224, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))


@torch.no_grad()
@pytest.mark.parametrize(
    ("network", "suffix"), [("resnet18", "safetensors"), ("alexnet", "pth"), ("vgg16", "safetensors")]
)
def test_a_trunk_equals_torchvisions_network(tmp_path, network, suffix):
    model = torchvision.models.get_model(
        network, num_classes=2, **{"init_weights": False} if network == "vgg16" else {}
    )
    layers = torch.nn.Sequential(*list(model.children())[:7]) if network == "resnet18" else model.features[:-1]
    images = ((CROPS - torch.tensor(IMAGENET_MEAN)) / torch.tensor(IMAGENET_STD)).permute(0, 3, 1, 2)
    layers(3 * images + 1)  # Gives the batch norms statistics of their own.
    state = {name: tensor for name, tensor in model.state_dict().items() if not name.startswith("classifier")}
    (save_file if suffix == "safetensors" else torch.save)(state, path := tmp_path / f"weights.{suffix}")

    pretrained_trunk(network, str(path), tmp_path).save(tmp_path / "trunk")
    trunk, expected = Trunk.load(tmp_path / "trunk"), layers.eval()(images)
    torch.testing.assert_close(trunk(CROPS), expected, atol=1e-4, rtol=1e-3)
    assert expected.shape[1:3] == (trunk.filters, trunk.cells)


@pytest.mark.parametrize(
    ("network", "cells", "first", "stride"),
    [("alexnet", 13, 18, 16), ("vgg_m", 13, 18, 16), ("vgg_s", 17, 21, 12), ("vgg16", 14, 8.5, 16)],
)
def test_matconvnet_files_give_the_papers_geometry(tmp_path, network, cells, first, stride):
    trunk = pretrained_trunk(network, str(write_matconvnet(tmp_path / "net.mat", network)), tmp_path)
    assert trunk(CROPS).shape == (1, 16, cells, cells)
    np.testing.assert_allclose(trunk.centres * trunk.design["side"] + 0.5, first + stride * np.arange(cells))


@torch.no_grad()
def test_matconvnet_layers_compute_what_matconvnet_defines(tmp_path):
    path = write_matconvnet(tmp_path / "net.mat", "vgg_m")
    kernel, bias = loadmat(path, simplify_cells=True)["layers"][0]["weights"]
    image = CROPS[0].numpy() - np.array([120.0, 115, 100])
    maps = np.array([correlate(image, kernel[..., f], "valid")[::2, ::2, 0] + bias[f] for f in range(16)]).clip(0)
    expected = [maps[f] / (2 + 1e-4 * (maps[max(f - 2, 0) : f + 3] ** 2).sum(axis=0)) ** 0.75 for f in range(16)]
    trunk = pretrained_trunk("vgg_m", str(path), tmp_path)
    trunk.layers = trunk.layers[:3]
    np.testing.assert_allclose(trunk(CROPS)[0], expected, atol=1e-3)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_unusable_weights_are_errors_and_run_no_code(tmp_path):
    torch.save({"conv1.weight": Touch(tmp_path / "ran")}, tmp_path / "code.pth")
    torch.save({"conv1.weight": torch.zeros(1)}, tmp_path / "other.pth")
    (tmp_path / "broken.mat").write_text("not MATLAB")
    for name, message in {
        "code.pth": "could run code",
        "other.pth": "does not hold",
        "broken.mat": "does not hold",
        "none": "do not exist",
    }.items():
        with pytest.raises(InputError, match=message):
            pretrained_trunk("resnet18", str(tmp_path / name), tmp_path)
    assert not (tmp_path / "ran").exists()
