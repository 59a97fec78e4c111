from pathlib import Path

from clearwood import stage


def tabulate_comparison(*, results: list[Path], table: Path) -> None:
    """Pool the outputs of compare_rules: error, fidelity, length, stability and shared rules, by method and forest."""
    from clearwood.files import read_json, write_csv
    from clearwood.rules.comparison import summarise

    write_csv(summarise([row for path in results for row in read_json(path)]), table)


if __name__ == "__main__":
    stage.run(tabulate_comparison)
