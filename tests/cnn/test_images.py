import shutil

import numpy as np
import pytest
from PIL import Image

from clearwood.cnn.datasets import cub, det_animal_part, folder, pascal_part, synthetic
from clearwood.cnn.datasets.categories import categories_of
from clearwood.cnn.datasets.sample import add_negatives
from clearwood.cnn.imageset import ImageSet, prepare
from clearwood.cnn.photos import read_crop
from clearwood.errors import InputError

RAMP = Image.fromarray(np.add.outer(np.arange(100), np.arange(150)).astype(np.uint8))


def prepared(listing, tmp_path):
    prepare(listing, tmp_path / "pixels.npy", test_share=0.3, seed=0).save(tmp_path / "images")
    return ImageSet.load(tmp_path / "images")


@pytest.mark.parametrize("form", ["grey", "cmyk", "alpha", "16-bit", "palette", "rotated", "large"])
def test_photos_are_read_as_they_look(tmp_path, form):
    path = tmp_path / ("photo.PNG" if form in ("alpha", "16-bit", "palette") else "photo.JPG")
    box = np.array([30, 10, 90, 80])
    if form == "rotated":
        (exif := Image.Exif())[0x0112] = 6
        RAMP.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif)
    elif form == "16-bit":
        Image.fromarray(np.asarray(RAMP).astype(np.uint16) * 257).save(path)
    elif form == "large":
        RAMP.resize((3_000, 2_000)).save(path)
    else:
        RAMP.convert({"grey": "L", "cmyk": "CMYK", "alpha": "RGBA", "palette": "P"}[form]).save(path)
    crop = read_crop(path, tuple(box * (20 if form == "large" else 1)))[0]
    assert np.abs(crop - np.asarray(RAMP.crop(tuple(box)).convert("RGB").resize((224, 224)), float)).mean() < 1.5


def test_transparency_is_white(tmp_path):
    Image.new("RGBA", (9, 9), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    assert read_crop(tmp_path / "clear.png")[0].min() == 255


def test_unusable_photos_are_named(tmp_path):
    RAMP.save(tmp_path / "whole.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:600])
    Image.new("1", (9_000, 9_000)).save(tmp_path / "huge.png")
    for name, box, message in [
        ("cut.jpg", None, "cannot be read"),
        ("huge.png", None, "the limit"),
        ("whole.jpg", (200, 0, 300, 9), "outside"),
    ]:
        with pytest.raises(InputError, match=f"{name}.*{message}"):
            read_crop(tmp_path / name, box)


@pytest.fixture
def photos(tmp_path):
    root = tmp_path / "photos"
    for place, name in enumerate(["cat", "dog", "Negatives"]):
        (root / name).mkdir(parents=True)
        for number in range(6):
            Image.new("RGB", (100, 50), (40 * number, 80 * place, 0)).save(root / name / f"{name}{number}.png")
    (root / "notes").mkdir()
    for stray in ("notes/read me.txt", "cat/Thumbs.db", "cat/._cat0.png"):
        (root / stray).write_text("stray")
    return root


def test_a_folder_with_boxes_and_landmarks(photos, tmp_path):
    (tmp_path / "boxes.csv").write_text("image,left,top,width,height\ncat\\cat1.png,50,0,50,25\n")
    (tmp_path / "marks.csv").write_text("Image;Part;X;Y\nCAT1.png;ear;75;5\ndog0;Ear;10,0;10\ndog0;tail;;\n")
    classes = categories_of({"kind": "folder", "path": photos})
    listing = folder.read(photos, classes, tmp_path / "boxes.csv", tmp_path / "marks.csv")
    add_negatives(listing, photos / "Negatives")
    images = prepared(listing, tmp_path)
    assert (images.classes, images.parts, len(images.index)) == (["cat", "dog"], ["ear"], 18)
    np.testing.assert_allclose(images.landmarks[~np.isnan(images.landmarks[:, 0, 0]), 0], [[0.5, 0.2], [0.1, 0.2]])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("cat/cat9.png,ear,1,1", "Did you mean 'cat/cat"),
        ("cat1,ear,1,", "has no 'y'"),
        ("cat1,ear,1,1\ncat1,Ear,2,2", "a second"),
    ],
)
def test_faults_in_a_landmark_table_are_named(photos, tmp_path, rows, message):
    (tmp_path / "marks.csv").write_text(f"image,part,x,y\n{rows}\n")
    with pytest.raises(InputError, match=f"marks.csv, row .*{message}"):
        folder.read(photos, ["cat"], None, tmp_path / "marks.csv")


def test_copies_of_a_photo_stay_on_one_side(photos, tmp_path):
    for photo in list(photos.glob("cat/cat*.png")):
        for copy in "ab":
            shutil.copy(photo, photo.with_stem(photo.stem + copy))
    assert prepared(folder.read(photos, ["cat"]), tmp_path).index.groupby("fingerprint")["train"].nunique().max() == 1


def test_one_class_alone_is_refused(photos, tmp_path):
    shutil.rmtree(photos / "dog")
    shutil.rmtree(photos / "Negatives")
    with pytest.raises(InputError, match="only one class"):
        prepared(folder.read(photos, ["cat"]), tmp_path)
    assert not (tmp_path / "pixels.npy").exists()


def test_erasing_a_drawn_part_changes_only_that_part():
    whole, headless = (synthetic.read(1, 0, erase).samples[0] for erase in (None, "head"))
    changed = np.argwhere((whole.source() != headless.source()).any(axis=2))
    assert np.linalg.norm(changed[:, ::-1] - whole.landmarks["head"], axis=1).max() < 45


def test_cub_keeps_its_split_and_shares_no_image(shared, tmp_path):
    listing = cub.read(shared / "data/images/CUB_200_2011")
    add_negatives(listing, shared / "data/images/negatives")
    images = prepared(listing, tmp_path)
    assert images.index.groupby(["label", "train"]).size().tolist() == [150, 350, 300, 400]
    assert images.index.groupby("fingerprint")["train"].nunique().max() == 1
    forehead, legs = np.nanmean(images.positions(["forehead", "left leg"])[..., 1], axis=0)
    assert 0 < forehead < 0.3 < 0.7 < legs < 1


def test_pascal_parts_lie_in_their_masks(shared, tmp_path):
    listing = pascal_part.read(shared / "data/images/VOC_part", "dog")
    add_negatives(listing, shared / "data/images/detanimalpart")
    images = prepared(listing, tmp_path)
    dogs = images.index.query("label == 'dog'")
    assert len(dogs) == 7
    assert dogs.groupby(dogs["name"].str[:11])["train"].nunique().max() == 1
    for row in dogs.index:
        mask = np.unpackbits(images.masks[row, 0]).reshape(56, 56)
        np.testing.assert_allclose(
            (np.argwhere(mask).mean(axis=0)[::-1] + 0.5) / 56, images.positions(["head"])[row, 0], atol=0.02
        )


def test_det_animal_part_has_its_labelled_parts(shared):
    samples = det_animal_part.read(shared / "data/images/detanimalpart", "n01674464").samples
    assert [
        len(samples),
        *(sum(part in sample.landmarks for sample in samples) for part in ("head", "front legs")),
    ] == [20, 19, 16]
    for sample in samples:
        assert all(
            sample.box[0] < x < sample.box[2] and sample.box[1] < y < sample.box[3]
            for x, y in sample.landmarks.values()
        )
