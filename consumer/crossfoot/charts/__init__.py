"""Self-contained HTML reports with inline charts."""
