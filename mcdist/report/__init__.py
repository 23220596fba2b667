"""What is shown of a result, as plain words and tables, and the same as a web page."""
