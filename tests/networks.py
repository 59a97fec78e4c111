"""Small files in the forms in which pretrained weights are published, and images that they can learn."""

import numpy as np
from PIL import Image
from scipy.io import savemat

from clearwood.cnn.datasets import synthetic

LRN = {"type": "lrn", "param": np.array([5, 2, 1e-4, 0.75])}


def conv(size, stride=1, pad=0, groups=1):
    return {
        "type": "conv",
        "size": size,
        "stride": np.array([stride, stride]),
        "pad": np.full(4, pad),
        "groups": groups,
    }


def pool(size, stride, extra=0):
    return {
        "type": "pool",
        "method": "max",
        "pool": np.array([size, size]),
        "stride": stride,
        "pad": np.array([0, extra, 0, extra]),
    }


SAME = conv(3, pad=1)
LAYOUTS = {
    "alexnet": (
        227,
        [
            conv(11, 4),
            LRN,
            pool(3, 2),
            conv(5, pad=2, groups=2),
            LRN,
            pool(3, 2),
            SAME,
            conv(3, 1, 1, 2),
            conv(3, 1, 1, 2),
        ],
    ),
    "vgg_m": (224, [conv(7, 2), LRN, pool(3, 2), conv(5, 2, 1), LRN, pool(3, 2, 1), SAME, SAME, SAME]),
    "vgg_s": (224, [conv(7, 2), LRN, pool(3, 3, 2), conv(5), pool(2, 2, 1), SAME, SAME, SAME]),
    "vgg16": (
        224,
        [SAME, SAME, pool(2, 2), SAME, SAME, pool(2, 2), *[SAME, SAME, SAME, pool(2, 2)] * 2, SAME, SAME, SAME],
    ),
}


def write_matconvnet(path, network, width=16):
    """Write a MatConvNet file with a network's true layers, but narrow and with random weights."""
    rng, (side, layout), layers, channels = np.random.default_rng(0), LAYOUTS[network], [], 3
    for number, layer in enumerate([*layout, pool(3, 2), SAME]):
        layer = layer | {"name": "fc6" if number > len(layout) else f"{layer['type']}{number}"}
        layers.append(layer)
        if layer["type"] == "conv":
            shape = layer["size"], layer["size"], channels // layer.pop("groups"), width
            layer["weights"] = np.empty(2, object)
            kernel = rng.normal(0, np.sqrt(3 / np.prod(shape[:3])), shape).astype("f4")
            # Kernels that sum to zero answer to edges, as trained ones do, and not to plain brightness.
            layer["weights"][:] = kernel - kernel.mean(axis=(0, 1)), rng.normal(-0.5, 0.1, (width, 1)).astype("f4")
            layers.append({"type": "relu", "name": f"relu{number}"})
            channels = width
    normalization = {
        "imageSize": np.array([side, side, 3, 10]),
        "averageImage": np.full((side, side, 3), [120, 115, 100], "f4"),
    }
    savemat(path, {"layers": np.array(layers, object), "meta": {"normalization": normalization}}, do_compression=True)
    return path


def easy_birds(count):
    """Return drawn birds against blurred negatives, which even a random trunk tells apart."""
    listing = synthetic.read(count, 0)
    for sample in listing.samples[1::2]:
        sample.source = np.array(Image.fromarray(sample.source()).reduce(112).resize((224, 224))).copy
    return listing
