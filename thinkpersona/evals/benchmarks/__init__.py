"""The field's benchmarks, a module each, on one runner.

A module has `read(path, ...)`, which gives its items; `play(item, setup)`, which gives a row of
JSON data; and `figures(rows)`. A row lists under `unparsed` the judge's replies that gave no score.
"""
