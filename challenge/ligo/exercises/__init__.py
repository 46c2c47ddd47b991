"""The checks of the LIGO noise lessons, one module per lesson."""
