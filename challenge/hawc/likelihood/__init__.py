"""Part 4, the likelihood: how well a model explains the data of one instrument."""
