"""The papers' methods: Psy-CoT, PDD and CHARMAP."""
