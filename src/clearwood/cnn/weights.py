"""Make a trunk from published weights: torchvision, the Hugging Face hub, MatConvNet or a local file."""

import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision
from safetensors import SafetensorError, safe_open
from scipy.io import loadmat
from scipy.io.matlab import MatReadError
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from clearwood.cnn.photos import SIDE
from clearwood.cnn.trunk import Layer, Trunk
from clearwood.downloads import fetch
from clearwood.errors import InputError
from clearwood.published import Source

DEFAULT_SOURCES = {
    "alexnet": "torchvision",
    "resnet18": "hf:timm/resnet18.a1_in1k",
    "vgg16": "hf:timm/vgg16.tv_in1k",
    "vgg_m": "matconvnet",
    "vgg_s": "matconvnet",
}
MATCONVNET_URL = "https://www.vlfeat.org/matconvnet/models"
MATCONVNET = {
    "alexnet": ("imagenet-caffe-alex.mat", "md5:b5152a54bf61100a8ed61827c76e7d08"),
    "vgg16": ("imagenet-vgg-verydeep-16.mat", "md5:f72d927587ca4c97fbd165ec9cb9997f"),
    "vgg_m": ("imagenet-vgg-m.mat", "md5:29294d5f62578c96a3533859514235f2"),
    "vgg_s": ("imagenet-vgg-s.mat", "md5:dbe23da22e82078debda75842b16d5fa"),
}
IMAGENET_MEAN = [123.675, 116.28, 103.53]
IMAGENET_STD = [58.395, 57.12, 57.375]

Parameters = list[tuple[Tensor, Tensor]]


def pretrained_trunk(network: str, source: str | None, downloads: Path) -> Trunk:
    """Load a network's trunk from "torchvision", "matconvnet", "hf:OWNER/NAME" or a file's path."""
    path = _locate(network, source or DEFAULT_SOURCES[network], downloads)
    if not path.is_file():
        raise InputError(f"The weights of {network}, {path}, do not exist. Correct `cnn.weights.{network}`.")
    try:
        return _from_matconvnet(path) if path.suffix.lower() == ".mat" else _from_torch(network, path)
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{path} is not a plain file of tensors, and loading it could run code. Save its state_dict alone."
        ) from error
    except (KeyError, RuntimeError, ValueError, EOFError, SafetensorError, MatReadError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path} does not hold the weights of {network} ({cause}). Give another file.") from error


def _locate(network: str, source: str, downloads: Path) -> Path:
    if source.startswith("hf:"):
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(source.removeprefix("hf:"), "model.safetensors"))
    if source == "matconvnet" and network in MATCONVNET:
        name, checksum = MATCONVNET[network]
        published = Source(f"{MATCONVNET_URL}/{name}", checksum)
    elif source == "torchvision" and network in torchvision.models.list_models():
        url = torchvision.models.get_model_weights(network)["IMAGENET1K_V1"].url
        name = url.rpartition("/")[2]
        published = Source(url, f"sha256:{Path(name).stem.rpartition('-')[2]}")
    elif source in ("matconvnet", "torchvision"):
        raise InputError(f"{source} has no {network}. Set `cnn.weights.{network}` to {DEFAULT_SOURCES[network]}.")
    else:
        return Path(source)
    if not (downloads / name).exists():
        fetch(published, downloads / name)
    return downloads / name


def _from_torch(network: str, path: Path) -> Trunk:
    if network not in torchvision.models.list_models():
        raise ValueError("it comes only as a MatConvNet .mat file")
    with torch.device("meta"):
        model = torchvision.models.get_model(network).eval()
    if network == "resnet18":
        names = ("conv1", "bn1", "relu", "maxpool", "layer1", "layer2", "layer3")
        kept = nn.ModuleDict({name: getattr(model, name) for name in names})
    else:
        kept = nn.ModuleDict({"features": model.features[:-1]})
    needed = [name for name in kept.state_dict() if not name.endswith("num_batches_tracked")]
    if path.suffix.lower() == ".safetensors":
        with safe_open(path, framework="pt") as stored:
            state = {name: stored.get_tensor(name) for name in needed}
    else:
        state = torch.load(path, map_location="cpu", weights_only=True)
    kept.load_state_dict({name: state[name].float() for name in needed}, strict=False, assign=True)
    parameters: Parameters = []
    return _assemble(_describe(kept.values(), parameters), parameters, SIDE, IMAGENET_MEAN, IMAGENET_STD)


def _describe(modules: Iterable[Any], parameters: Parameters) -> list[Layer]:
    """List torchvision's modules as layers, folding each batch norm into the convolution before it."""
    layers: list[Layer] = []
    for module in modules:
        match module:
            case nn.Conv2d():
                conv = module
                layers.append(_conv(conv.weight, conv.in_channels, conv.stride[0], [int(conv.padding[0])] * 4))
                parameters.append((conv.weight, conv.bias))  # type: ignore[arg-type]
            case nn.BatchNorm2d():
                fused = fuse_conv_bn_eval(conv, module)
                parameters[-1] = fused.weight, fused.bias  # type: ignore[assignment]
            case nn.ReLU():
                layers.append({"type": "relu"})
            case nn.MaxPool2d():
                layers.append(_pool(module.kernel_size, module.stride, [module.padding] * 4))
            case nn.Sequential():
                layers += _describe(module, parameters)
            case _:
                body = _describe([module.conv1, module.bn1, module.relu, module.conv2, module.bn2], parameters)
                skip = _describe(module.downsample or [], parameters)
                layers += [{"type": "residual", "body": body, "skip": skip}, {"type": "relu"}]
    return layers


def _from_matconvnet(path: Path) -> Trunk:
    """Build the trunk from the file's own fields, up to the pooling before its first FC layer."""
    stored = loadmat(path, simplify_cells=True)
    layers: list[Layer] = []
    parameters: Parameters = []
    channels = 3
    for layer in stored["layers"]:
        stride = int(np.ravel(layer.get("stride", 1))[0])
        pad = np.resize(layer.get("pad", 0), 4).astype(int).tolist()
        if layer["name"].startswith("fc"):
            break
        if layer["type"] == "conv":
            kernel, bias = layer["weights"] if "weights" in layer else (layer["filters"], layer["biases"])
            weight = torch.tensor(kernel.transpose(3, 2, 0, 1))
            layers.append(_conv(weight, channels, stride, pad))
            parameters.append((weight, torch.tensor(bias)))
            channels = len(weight)
        elif layer["type"] == "pool":
            layers.append(_pool(int(np.ravel(layer["pool"])[0]), stride, pad))
        elif layer["type"] in ("lrn", "normalize"):
            layers.append({"type": "lrn", "param": layer["param"].tolist()})
        elif layer["type"] == "relu":
            layers.append({"type": "relu"})
    if layers[-1]["type"] == "pool":
        layers.pop()
    inputs = stored.get("meta", stored)["normalization"]
    mean = np.reshape(inputs["averageImage"], (-1, 3)).mean(axis=0, dtype=float).tolist()
    return _assemble(layers, parameters, int(inputs["imageSize"][0]), mean, [1.0, 1.0, 1.0])


def _conv(weight: Tensor, inputs: int, stride: int, pad: list[int]) -> Layer:
    outputs, per_group, size, _ = weight.shape
    shape = {"inputs": inputs, "outputs": outputs, "size": size, "groups": inputs // per_group}
    return {"type": "conv", "stride": stride, "pad": pad} | shape


def _pool(size: Any, stride: Any, pad: list[Any]) -> Layer:
    return {"type": "pool", "size": size, "stride": stride, "pad": pad}


@torch.no_grad()
def _assemble(layers: list[Layer], parameters: Parameters, side: int, mean: list[float], std: list[float]) -> Trunk:
    trunk = Trunk(layers, side, mean, std)
    convolutions: list[Any] = [module for module in trunk.modules() if isinstance(module, nn.Conv2d)]
    for conv, (weight, bias) in zip(convolutions, parameters, strict=True):
        conv.weight.copy_(weight)
        conv.bias.copy_(bias)
    return trunk
