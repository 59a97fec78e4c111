"""The name of each filter's part, as stored and as the user renames it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from clearwood.cnn.parts import Peaks, group_filters, nearest_landmark
from clearwood.errors import InputError, suggest
from clearwood.files import read_json, write_json
from clearwood.store import FORMAT_VERSION, check_header
from clearwood.tables import read_table


@dataclass
class Parts:
    """`of_filter` holds one of `names` per filter, or "" for a filter that never fires on the class."""

    names: list[str]
    of_filter: list[str]

    @classmethod
    def assign(cls, peaks: Peaks, names: list[str], landmarks: np.ndarray, groups: int) -> Self:
        """Name filters after the landmarks `names` or, if there are none, after `groups` that peak together."""
        owner = nearest_landmark(peaks, landmarks) if names else group_filters(peaks, groups)
        names = names or [f"part {number + 1}" for number in range(max(owner.max(), 0) + 1)]
        return cls(names, [[*names, ""][part] for part in owner])

    @property
    def members(self) -> dict[str, np.ndarray]:
        """Mark each part's filters."""
        return {name: np.array(self.of_filter) == name for name in self.names}

    def renamed(self, path: Path, category: str, classes: list[str]) -> Self:
        """Apply a table of part, name and optionally class. Parts that get one name become one part."""
        table = read_table(path, texts=["part", "name", "class"], optional=["class"])
        table = table.reindex(columns=["part", "name", "class"]).dropna(subset="name").astype("str").fillna("")
        known, new = {name.casefold(): name for name in self.names}, {}
        for row, part, name, owner in table.itertuples():
            if owner and owner.casefold() not in map(str.casefold, classes):
                raise InputError(f"{path}, row {row}: there is no class {owner!r}. {suggest(owner, classes)}")
            if owner.casefold() in ("", category.casefold()):
                if part.casefold() not in known:
                    raise InputError(f"{path}, row {row}: there is no part {part!r}. {suggest(part, self.names)}")
                new[known[part.casefold()]] = name
        return type(self)(
            list(dict.fromkeys(new.get(name, name) for name in self.names)),
            [new.get(name, name) for name in self.of_filter],
        )

    def save(self, path: Path) -> None:
        write_json({"kind": "parts", "version": FORMAT_VERSION} | asdict(self), path)

    @classmethod
    def load(cls, path: Path) -> Self:
        check_header(path, stored := read_json(path), "parts")
        return cls(stored["names"], stored["of_filter"])
