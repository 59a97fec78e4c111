"""Every network, and a folder of several classes, from image files to Table 3."""

import pandas as pd
import torch
import torchvision
from networks import LAYOUTS, write_matconvnet
from replaying import replay
from running import snakemake, write_photos
from safetensors.torch import save_file

NETWORKS = [*LAYOUTS, "resnet18"]


def test_all_five_networks_reach_table_3(tmp_path):
    weights = {network: write_matconvnet(tmp_path / f"{network}.mat", network).name for network in LAYOUTS}
    write_photos(tmp_path / "photos", 12)
    torch.manual_seed(0)
    save_file(torchvision.models.resnet18().state_dict(), tmp_path / "resnet18.safetensors")
    cnn = {
        "datasets": [{"name": "mine", "kind": "folder", "path": "photos"}],
        "networks": NETWORKS,
        "weights": weights | {"resnet18": "resnet18.safetensors"},
        "train_cnn": {"layers": "head"},
    }
    replay(tmp_path, {"cnn": cnn}, "results/table3.csv")
    table = pd.read_csv(tmp_path / "results/table3.csv")
    assert table.groupby("network", sort=False).size().to_dict() == dict.fromkeys(NETWORKS, 4)
    assert table.query("images == 'train'")["leaves"].min() > 0.99


def test_one_network_gives_a_tree_per_class_beside_an_ordinary_one(tmp_path):
    (tmp_path / "marks.csv").write_text(write_photos(tmp_path / "photos", classes=["upright", "bent"]))
    cnn = {
        "datasets": [{"name": "mine", "kind": "folder", "path": "photos", "landmarks": "marks.csv"}],
        "networks": ["vgg_m"],
        "weights": {"vgg_m": write_matconvnet(tmp_path / "narrow.mat", "vgg_m").name},
        "ordinary": True,
        "train_cnn": {"layers": "head"},
    }
    trees = [f"results/cnn/mine/all/vgg_m/{name}/modes.csv" for name in ("upright", "bent")]
    snakemake(tmp_path, {"cnn": cnn}, "results/cnn/filters.csv", *trees)
    assert [pd.read_csv(tmp_path / tree)["size"].sum() for tree in trees] == [6, 6]
    filters = pd.read_csv(tmp_path / "results/cnn/filters.csv", index_col="network")
    assert list(filters.index) == ["vgg_m", "vgg_m-ordinary"]
    assert filters["instability"].between(0, 0.5).all()


def test_real_animals_get_a_network_each_and_one_averaged_table(shared, tmp_path):
    write_photos(tmp_path / "photos")
    common = {"negatives": "photos/negatives"}
    pascal = {"name": "voc", "kind": "pascal_part", "path": str(shared / "data/images/VOC_part")}
    det = {"name": "det", "kind": "det_animal_part", "path": str(shared / "data/images/detanimalpart")}
    cnn = {
        "datasets": [pascal | common | {"categories": ["cat", "dog"]}, det | common],
        "networks": ["vgg_m"],
        "weights": {"vgg_m": write_matconvnet(tmp_path / "narrow.mat", "vgg_m").name},
        "train_cnn": {"layers": "head"},
    }
    replay(tmp_path, {"cnn": cnn}, "results/table2.csv", "results/cnn/filters.csv")
    assert len(list(tmp_path.glob("results/cnn/*/*/vgg_m/network.safetensors"))) == 3
    errors = pd.read_csv(tmp_path / "results/table2.csv").groupby("dataset")[["head", "torso"]].count()
    assert errors.to_dict("index") == {"det": {"head": 40, "torso": 0}, "voc": {"head": 40, "torso": 40}}
    filters = pd.read_csv(tmp_path / "results/cnn/filters.csv", index_col="dataset")
    assert filters["part_interpretability"].notna().to_dict() == {"voc": True, "det": False}
