"""One module per verb, each with `configure(parser)` and `run(args)`, which returns the exit status.

`parser`, `output` and `terminal` are what the verbs share.
"""
