"""Measures Skep beside the tools that people would use instead. Run it with scripts/bench."""
