import pytest
from networks import easy_birds, write_matconvnet

from clearwood.arrays import ArrayRows
from clearwood.cnn.imageset import prepare
from clearwood.cnn.weights import pretrained_trunk


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    pretrained_trunk("vgg_m", str(write_matconvnet(folder / "net.mat", "vgg_m")), folder).save(folder / "trunk")
    images = prepare(easy_birds(12), folder / "pixels.npy", test_share=0.25, seed=0)
    images.save(folder / "images")
    return folder, images, ArrayRows(folder / "pixels.npy")
