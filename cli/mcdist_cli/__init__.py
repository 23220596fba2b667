"""The `mcdist` command: options in; tables, charts and JSON out."""
