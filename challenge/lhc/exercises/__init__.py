"""The checks of the LHC lessons, one module per lesson."""
