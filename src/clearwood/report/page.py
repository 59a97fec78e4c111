"""The report as one self-contained page."""

from typing import Any

import jinja2


def render(sections: list[dict[str, Any]]) -> str:
    loader = jinja2.PackageLoader("clearwood.report", ".")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return environment.get_template("page.html").render(sections=sections)
