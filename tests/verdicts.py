"""The trial of a main exercise, which many different answers should pass."""


def assert_verdicts(exercise, sound, wrong, *data):
    """Each of `sound` is right. `wrong` gives, for words of the message, an answer that earns them."""
    assert exercise.check(..., *data).status == "not tried"
    for answer in sound:
        outcome = exercise.check(answer, *data)
        assert outcome.status == "right", outcome
    for words, answer in wrong.items():
        outcome = exercise.check(answer, *data)
        assert outcome.status == "wrong" and words in outcome.message, (words, outcome)
