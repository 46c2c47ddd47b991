"""The checks of the HAWC lessons, one module per lesson."""
