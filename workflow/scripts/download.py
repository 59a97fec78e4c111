from pathlib import Path

from clearwood import stage
from clearwood.errors import InputError, suggest
from clearwood.published import SOURCES


def download(*, name: str, target: Path) -> None:
    """Download a published data set, check it and unpack it.

    Parameters
    ----------
    name
        Its name in `clearwood.published`, such as croatia or CUB_200_2011.
    target
        The folder to make.
    """
    from clearwood.downloads import fetch

    if name not in SOURCES:
        raise InputError(f"No data set is published as {name!r}. {suggest(name, SOURCES)}")
    if (source := SOURCES[name]).member is None:
        target /= source.url.rpartition("/")[2]
    fetch(source, target)


if __name__ == "__main__":
    stage.run(download)
