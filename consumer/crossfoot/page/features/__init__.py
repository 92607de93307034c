"""The candidates of each sort and their features. What a feature is worth is in weights.toml, and not here."""
