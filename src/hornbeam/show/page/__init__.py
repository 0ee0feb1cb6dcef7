"""The parts of the report: its template, style and scripts, and the summaries that fill them."""
