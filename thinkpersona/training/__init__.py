"""LoRA training of the adapters. Needs the `train` extra."""
