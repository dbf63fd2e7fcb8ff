"""Work on a schedule, described in Markdown files."""
