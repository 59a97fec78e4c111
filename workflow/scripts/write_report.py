from pathlib import Path

from clearwood import stage


def write_report(*, page: Path, sections: tuple[Path, ...] = ()) -> None:
    """Join the sections from draw_cnn and draw_spatial into one page that opens offline."""
    from clearwood.files import read_json, write_text
    from clearwood.report.page import render

    write_text(render([read_json(path) for path in sections]), page)


if __name__ == "__main__":
    stage.run(write_report)
