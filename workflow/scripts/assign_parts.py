from pathlib import Path

from clearwood import stage


def assign_parts(
    *, rationales: Path, images: Path, category: str, parts: Path, groups: int = 4, part_names: Path | None = None
) -> None:
    """Give each filter its nearest landmark or, without landmarks, a group of filters that peak together.

    Parameters
    ----------
    parts
        The JSON file to write.
    groups
        The number of groups to form without landmarks. They are named "part 1", "part 2" and so on.
    part_names
        A table that renames parts, with columns part, name and optionally class.
    """
    from clearwood.cnn.imageset import ImageSet
    from clearwood.cnn.naming import Parts
    from clearwood.cnn.rationales import Rationales

    known = ImageSet.load(images)
    rows = known.positives(category, train=True)
    found = Parts.assign(
        Rationales.load(rationales, category)[rows].peaks, known.parts, known.positions(known.parts)[rows], groups
    )
    (found.renamed(part_names, category, known.classes) if part_names else found).save(parts)


if __name__ == "__main__":
    stage.run(assign_parts)
