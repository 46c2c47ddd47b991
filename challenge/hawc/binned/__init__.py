"""Part 1, binned data: counts and background in the HEALPix pixels of a region, for each analysis bin."""
