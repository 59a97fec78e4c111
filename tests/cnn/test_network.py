import itertools
import subprocess
import time

import numpy as np
import pytest
import torch
from running import call, stage

from clearwood.arrays import ArrayRows
from clearwood.cnn.dump import dump, observe, score_falls
from clearwood.cnn.network import Head, Network
from clearwood.cnn.rationales import Rationales
from clearwood.cnn.templates import filter_loss, match_loss, templates
from clearwood.cnn.training import Settings, train
from clearwood.cnn.trunk import Trunk, weights_of
from clearwood.cnn.winograd import Convolution
from clearwood.errors import InputError
from clearwood.modes import ModeTree


def untrained(folder, seed=0):
    torch.manual_seed(seed)
    trunk = Trunk.load(folder / "trunk")
    network = Network(trunk, Head(trunk.filters, trunk.cells, ["a", "bird"], "parts", 24, 0.5)).eval()
    torch.nn.init.normal_(network.head.somewhere, std=2)
    return network


@pytest.mark.parametrize("side", [(14, 14), (13, 17), (4, 1)])
def test_the_fast_convolution_is_the_plain_one(side):
    torch.manual_seed(0)
    layer, maps = Convolution(128, 5, 3, padding=1), torch.randn(3, 128, *side, requires_grad=True)
    fast, plain = layer(maps), torch.conv2d(maps, layer.weight, layer.bias, padding=1)
    slopes = [torch.autograd.grad(result.square().sum(), [maps, layer.weight]) for result in (fast, plain)]
    torch.testing.assert_close([fast, *slopes[0]], [plain, *slopes[1]], atol=2e-3, rtol=1e-4)

    layer.requires_grad_(False)(maps)
    layer.load_state_dict({"weight": -layer.weight, "bias": -layer.bias})
    torch.testing.assert_close(layer(maps), -plain, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("classes", [1, 3, 30])
def test_parts_add_up_to_the_score_at_the_start(classes):
    torch.manual_seed(0)
    head = Head(8, 4, list(map(str, range(classes))), "parts", 24, 0.5).eval()
    head.start_additive()
    head.anywhere.weight.data.abs_()
    x, part = 10 * torch.rand(5, 4, 8), torch.arange(8) < 3
    whole, one, other, none = (head.scores(x * kept).detach() for kept in (1, part, ~part, 0))
    torch.testing.assert_close(whole - one, other - none, atol=1e-3, rtol=0)
    assert (whole > one).all() and none.mean() < 0


def test_the_filter_loss_is_minus_the_mutual_information():
    n, maps = 4, 50 * torch.rand(5, 16, 3, generator=torch.Generator().manual_seed(0)).double()
    cells, tau = list(itertools.product(range(n), repeat=2)), 0.5 / n**2
    shapes = [[tau * max(1 - 4 * (abs(i - a) + abs(j - b)) / n, -1) for i, j in cells] for a, b in cells] + [
        [-tau] * n**2
    ]
    alpha = n**2 / (1 + n**2)
    prior, losses = np.array([alpha / n**2] * n**2 + [1 - alpha]), []
    for x in maps.permute(2, 0, 1).numpy():
        given = np.exp(np.array(shapes) @ x.T)
        given /= given.sum(axis=1, keepdims=True)
        losses.append(-np.sum(prior[:, None] * given * np.log(given / (prior @ given))))
    assert filter_loss(maps, templates(n)).item() == pytest.approx(np.mean(losses), rel=1e-3)


def test_the_match_loss_wants_one_peak_on_positives_and_none_on_negatives():
    def loss(positive, negative):
        response = torch.full((2, 196, 1), -5.0)
        response[0, positive], response[1, negative] = 3, 3
        return match_loss(response, response.argmax(dim=1), templates(14), torch.tensor([[True], [False]]))

    assert loss([20], []) < 0.01 < min(loss([20, 180], []), loss([20], [20]), loss([], []))


def test_exact_contributions_are_gradient_times_activation(files, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)  # A GPU's convolutions keep only three digits.
    folder, images, pixels = files
    network = untrained(folder)
    dump(network, images, pixels, tmp_path / "dump.parquet", tmp_path / "maps.npy")
    dumped = Rationales.load(tmp_path / "dump.parquet", "bird")
    x, g = dumped.vectors("exact", dumped.scale())

    # Scaling one filter's map by 1 + e moves the score by e times the sum of gradient times activation.
    with torch.no_grad():
        head = network.head
        pooled = head.pooled(head.top(network.trunk_maps(torch.from_numpy(pixels[:])).half().float()).masked).double()
        nudged = [
            head.double().scores(pooled * (1 + 1e-7 * one))[:, 1] - head.scores(pooled)[:, 1]
            for one in torch.eye(16).double()
        ]
    np.testing.assert_allclose(g * x, torch.stack(nudged).T / 1e-7, atol=1e-4)
    assert np.abs(g * x).max() > 0.01
    np.testing.assert_allclose(
        np.multiply(*dumped.vectors("paper", dumped.scale())), dumped.gradient * pooled.sum(dim=1).numpy(), atol=1e-4
    )

    members = np.array([np.arange(16) < 5, np.zeros(16, bool)])
    falls = score_falls(head.float(), ArrayRows(tmp_path / "maps.npy"), np.arange(24), "bird", members)
    pooled[:, :, :5] = 0
    np.testing.assert_allclose(
        falls, np.c_[dumped.score - head.scores(pooled.float())[:, 1].detach().numpy(), np.zeros(24)], atol=2e-3
    )


def test_without_biases_contributions_add_up_to_the_score(files):
    network = untrained(files[0])
    for layer in (network.head.anywhere, network.head.rest[2], network.head.rest[5]):
        layer.bias.data.zero_()
    dumped = observe(network, torch.from_numpy(files[2][:]))[1]["bird"]
    np.testing.assert_allclose(
        np.multiply(*dumped.vectors("exact", dumped.scale())).sum(axis=1), dumped.score, atol=1e-5
    )
    assert dumped.score.std() > 1e-3


@pytest.mark.parametrize(("layers", "rows"), [("head", 24), ("all", 0)])
def test_only_a_frozen_trunks_maps_are_kept_and_they_give_the_same_dump(files, tmp_path, layers, rows):
    folder, images, pixels = files
    network = train(
        Trunk.load(folder / "trunk"), images, pixels, Settings(layers=layers, epochs=2), tmp_path, tmp_path / "kept"
    )
    kept = ArrayRows(tmp_path / "kept")
    assert len(kept) == rows
    if rows:
        fresh, reused = (observe(network, torch.from_numpy(source[:]))[1]["bird"] for source in (pixels, kept))
        np.testing.assert_array_equal(fresh.contribution, reused.contribution)
    else:
        with pytest.raises(InputError, match="kept holds 0 images"):
            dump(network, images, kept, tmp_path / "dump.parquet", tmp_path / "maps.npy")


def test_randomising_the_head_changes_the_explanations(files, tmp_path):
    folder, images, pixels = files
    network = train(Trunk.load(folder / "trunk"), images, pixels, Settings(layers="head"), tmp_path)

    def shares():
        dumped = observe(network, torch.from_numpy(pixels[:]))[1]["bird"]
        x, g = dumped.vectors("exact", dumped.scale())
        tree = ModeTree().fit(x, g, dumped.score, images.index["label"] == "bird")
        return tree.explain(x, g, dumped.score, list("abcd") * 4, steps=1).filter(like="share of")[::2]

    before = shares()
    for parameter in (network.head.anywhere.weight, network.head.somewhere):
        torch.nn.init.normal_(parameter)
    assert (shares() - before).abs().sum(axis=1).mean() > 0.3


@pytest.mark.parametrize(
    ("recipe", "layers"), [("parts", "all"), ("paper", "all"), ("paper", "head"), ("ordinary", "head")]
)
def test_every_recipe_fits_its_training_images(files, tmp_path, recipe, layers):
    """With CUDA at hand this runs there, in mixed precision."""
    folder, images, pixels = files
    start = Trunk.load(folder / "trunk")
    network = train(Trunk.load(folder / "trunk"), images, pixels, Settings(recipe, layers, epochs=40), tmp_path)
    right = (observe(network, torch.from_numpy(pixels[:]))[1]["bird"].score > 0) == (images.index["label"] == "bird")
    assert right[images.index["train"]].mean() > 0.85
    assert np.array_equal(weights_of(network.trunk)["layers.0.weight"], weights_of(start)["layers.0.weight"]) == (
        layers == "head"
    )


def test_a_killed_training_resumes_to_the_same_network(files, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    inputs = {
        "trunk": files[0] / "trunk",
        "images": files[0] / "images",
        "pixels": files[0] / "pixels.npy",
        "epochs": 150,
        "threads": 1,
    }
    call(*stage("train_cnn", network=tmp_path / "unbroken", **inputs))

    with subprocess.Popen(command := stage("train_cnn", network=tmp_path / "resumed", **inputs)) as job:
        while job.poll() is None and not list(tmp_path.glob(".resumed*/*/state.safetensors")):
            time.sleep(0.005)
        job.kill()
    assert not (tmp_path / "resumed").exists()
    assert "Resuming after epoch" in call(*command).stdout
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "unbroken").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed", "unbroken"]
