from pathlib import Path
from typing import Literal

from clearwood import stage


def fetch_weights(
    *,
    network: Literal["alexnet", "vgg_m", "vgg_s", "vgg16", "resnet18"],
    trunk: Path,
    source: str = "",
    downloads: Path = Path("downloads"),
) -> None:
    """Get a network's pretrained weights, and store its trunk.

    Parameters
    ----------
    trunk
        The file to write.
    source
        torchvision, matconvnet, hf:OWNER/NAME, or a .safetensors, .pth or .mat file. Each network has a default.
    downloads
        The folder that keeps what comes from torchvision and MatConvNet.
    """
    from clearwood.cnn.weights import pretrained_trunk

    pretrained_trunk(network, source, downloads).save(trunk)


if __name__ == "__main__":
    stage.run(fetch_weights)
