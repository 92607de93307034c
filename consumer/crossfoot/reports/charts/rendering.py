"""Fills in a report's template. Every value is escaped, so a user's text stays text."""

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from crossfoot.version import VERSION


def render_report(package: str, template: str, **values: object) -> str:
    """The page made from a template in the package's `templates` folder."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("crossfoot.reports.charts")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["thousands"] = "{:,}".format
    return environment.get_template(template).render(version=VERSION, **values)
