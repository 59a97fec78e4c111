"""The categories of a data set, found without reading an image, so that the workflow can plan its jobs."""

from pathlib import Path
from typing import Any

from clearwood.errors import InputError, suggest
from clearwood.limits import MAX_CLASSES
from clearwood.published import CATEGORIES


def categories_of(dataset: dict[str, Any]) -> list[str]:
    """Return the categories that a config entry asks for, or else all that it has."""
    known = _folders(dataset) if dataset["kind"] == "folder" else CATEGORIES.get(dataset["kind"], ["bird"])
    if dataset["kind"] == "det_animal_part" and dataset.get("path"):
        known = [name for name in known if Path(dataset["path"], "part_truth", name).is_dir()] or known
    chosen = list(dict.fromkeys(dataset.get("categories") or known))
    for name in chosen:
        if name not in known:
            raise InputError(
                f"{dataset.get('path') or dataset['kind']} has no category {name!r}. {suggest(name, known)}"
            )
    if len(chosen) > MAX_CLASSES:
        raise InputError(
            f"{dataset['path']} has {len(chosen)} classes, and the limit is {MAX_CLASSES}. Name some as `categories`."
        )
    return chosen


def _folders(dataset: dict[str, Any]) -> list[str]:
    from clearwood.cnn.photos import list_photos

    root, negatives = Path(dataset["path"]), dataset.get("negatives")
    names = {parts[0] for photo in list_photos(root) if len(parts := photo.relative_to(root).parts) > 1}
    names -= {
        name
        for name in names
        if name.casefold() == "negatives" or (negatives and (root / name).resolve() == Path(negatives).resolve())
    }
    if not names:
        raise InputError(f"{root} has no folder of photographs. Put each class's photographs in a folder of its name.")
    return sorted(names)
