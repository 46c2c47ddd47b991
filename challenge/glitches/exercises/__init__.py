"""The checks of the glitch lessons, one module per lesson."""
