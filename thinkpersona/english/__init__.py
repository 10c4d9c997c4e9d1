"""English text: sentences, words, names, kinship, numbers and dates."""
