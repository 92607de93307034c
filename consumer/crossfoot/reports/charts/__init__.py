"""Self-contained HTML reports: one file each, with no script and nothing fetched.

A report's template extends `report.html` and draws with the macros of `charts.html`.
"""

from crossfoot.reports.charts.rendering import render_report
from crossfoot.reports.charts.shapes import Bar, BarChart, CrossTable, Plot, Point

__all__ = ["Bar", "BarChart", "CrossTable", "Plot", "Point", "render_report"]
