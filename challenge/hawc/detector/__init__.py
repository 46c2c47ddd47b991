"""Part 3, the detector response: from a source to the counts that it adds to each pixel."""
