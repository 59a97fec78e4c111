"""Where the papers' data sets are published, and which categories they have."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """A published file.

    Attributes
    ----------
    checksum
        "algorithm:hex" of the file or its first digits, where its publisher or a public loader records one.
    member
        For a tar archive, the folder in it to keep; "" keeps all. None means a plain file, kept under its name.
    contents
        `data_digest` of what is kept, for archives that their host compresses anew.
    """

    url: str
    checksum: str | None = None
    member: str | None = None
    contents: str | None = None


_REFERENCE_CODE = "6d7d1a6aaf0f1b2b03a3b54d4ac4803b3f1ce823"
_DET_IMAGES = "b06ef14dc9e26c2a4634b27363595b170588bdd6"


def _from_reference_code(folder: str, contents: str) -> Source:
    url = f"https://github.com/zqs1022/interpretableCNN/archive/{_REFERENCE_CODE}.tar.gz"
    return Source(url, member=f"interpretableCNN-{_REFERENCE_CODE}/{folder}", contents=contents)


SOURCES = {
    "croatia": Source(
        "https://raw.githubusercontent.com/AleksandarSekulic/RFSI/bfbd929c9103c00201ca37bc5254139498bad54c"
        "/temp_croatia/temp_data/stfdf.rda",
        "sha256:32fb4dbc0ea79374346f292a2b5510a9016564c63227c0459d5e5466bfb1d2ec",
    ),
    "CUB_200_2011": Source(
        "https://data.caltech.edu/records/65de6-vp158/files/CUB_200_2011.tgz?download=1",
        "sha256:0c685df5597a8b24909f6a7c9db6d11e008733779a671760afef78feb49bf081",
        "CUB_200_2011",
    ),
    "VOCdevkit": Source(
        "https://thor.robots.ox.ac.uk/pascal/VOC/voc2010/VOCtrainval_03-May-2010.tar",
        "md5:da459979d0c395079b5c75ee67908abb",
        "VOCdevkit",
    ),
    "Annotations_Part": Source("https://roozbehm.info/pascal-parts/trainval.tar.gz", member="Annotations_Part"),
    "detanimalpart": Source(
        f"https://github.com/zqs1022/detanimalpart/archive/{_DET_IMAGES}.tar.gz", member=f"detanimalpart-{_DET_IMAGES}"
    ),
    "part_truth": _from_reference_code(
        "code/data_input/data_input_DET-2015-subset-ILSVRC2013train",
        "38b1c2342d927ced0c895faad18898be62f47909affe3366ce5b13a669fb913d",
    ),
    "negatives": _from_reference_code("data/neg", "a9b1ec116b0f706ca9d4fc1501369ea433c9ed63fb711c97d6b86ec193a78b9f"),
}

DOWNLOADS = {
    "croatia": ["croatia"],
    "cub": ["CUB_200_2011"],
    "pascal_part": ["VOCdevkit", "Annotations_Part"],
    "det_animal_part": ["detanimalpart", "part_truth"],
}
"""What each kind of data set needs when it has no `path`."""

CATEGORIES = {
    "pascal_part": ["bird", "cat", "cow", "dog", "horse", "sheep"],
    "det_animal_part": [
        "n01443537", "n01503061", "n01639765", "n01662784", "n01674464", "n01882714", "n01982650", "n02084071",
        "n02118333", "n02121808", "n02129165", "n02129604", "n02131653", "n02324045", "n02342885", "n02355227",
        "n02374451", "n02391049", "n02395003", "n02398521", "n02402425", "n02411705", "n02419796", "n02437136",
        "n02444819", "n02454379", "n02484322", "n02503517", "n02509815", "n02510455",
    ],
}  # fmt: skip
"""The kinds that train one network per category."""
