"""Part 5, the minimiser: best values, errors, intervals and limits."""
