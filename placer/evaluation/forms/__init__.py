"""One form of a report a file. Each offers `render(report)`."""
