"""llama.cpp: engines, the chat model, conversion and downloads. Knows nothing of personas."""

import os

# Read when OpenMP loads. By default its idle threads spin for so long that two models which share
# the cores, such as a build and a chat, starve each other.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
