"""The checks of the magnetic storm lessons, one module per lesson."""
