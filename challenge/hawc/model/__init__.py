"""Part 2, the physics model: sources, with their spectra, shapes and parameters."""
