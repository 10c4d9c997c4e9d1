"""llama.cpp: engines, the chat model, conversion and downloads. Knows nothing of personas."""
