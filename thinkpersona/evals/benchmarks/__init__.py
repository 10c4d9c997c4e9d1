"""The field's benchmarks, a module each, on one runner.

A module has `read(path, ...)`, which gives its items; `play(item, setup)`, which gives a row of
JSON data; and `figures(rows)`. A row lists under `unparsed` the judge's replies that gave no score.
One that has a judge also has `trial(probe, reply, setup)`, its judging of a reply from 0 to 1, and
sets `JUDGED_ONLY` if it has no figure that can do without.
"""
