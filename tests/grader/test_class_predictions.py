import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from grader import Challenge, Refusal
from tests.helpers import make_challenge


def test_a_platforms_download_is_ranked_as_its_folder_is(glitchlab, tmp_path):
    make_challenge(tmp_path / "task", {"p": "a", "q": "b"})
    files = {"Ana_1": "id,label\np,a\nq,b", "Ben_2": "id,label\np,a\nq,a", "Cy_3": "id,label\np,a"}
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("__MACOSX/._p.csv", "")
        for student, text in files.items():
            archive.writestr(f"{student}_assignsubmission_file/p.csv", text)
        archive.extractall(tmp_path / "all")
    options = ["--challenge", tmp_path / "task", "--json"]
    zipped = json.loads(glitchlab("grade", tmp_path / "all.zip", *options).out)
    assert zipped == json.loads(glitchlab("grade", tmp_path / "all", *options).out)
    ana, ben, cy = zipped.values()
    assert [each["metrics"]["error_rate"]["value"] for each in [ana, ben]] == [0, 0.5]
    assert cy["error"].startswith("Cy_3_assignsubmission_file/p.csv") and cy["error"].count("p.csv") == 1
    assert "use `glitchlab grade`" in glitchlab("run", tmp_path / "all.zip", "--unconfined").err


@pytest.mark.parametrize(
    ("classes", "columns", "is_clear"),
    [
        (["1", "2"], {0: 0, 1: 1}, False),
        (["0", "1"], {0: 1}, False),
        (["0", "1"], {0: 0, 1: 1}, True),
        (["0", "1"], {1: 1}, True),
        (["-1", "1"], {0: 0, 1: 1}, True),
        (["1", "2"], {1: 0}, True),
        (["11", "13"], {"13.0": 1, "11.0": 0}, True),
    ],
)
def test_numbered_columns_never_swap_two_classes(tmp_path, classes, columns, is_clear):
    random = np.random.default_rng(0)
    ids, truth = [f"r{row}" for row in range(20)], random.choice(classes, 20).tolist()
    make_challenge(
        tmp_path / "task", dict(zip(ids, truth, strict=True)), kind="probabilities", metric="log_loss"
    )
    chances = random.dirichlet([1, 1], 20)
    entry = pd.DataFrame({"id": ids} | {title: chances[:, place] for title, place in columns.items()})
    entry.to_csv(tmp_path / "p.csv", index=False)
    task = Challenge(tmp_path / "task")
    if is_clear:
        assert task.grade(tmp_path / "p.csv").score.value == pytest.approx(log_loss(truth, chances))
    else:
        with pytest.raises(Refusal, match="one that pandas numbered"):
            task.grade(tmp_path / "p.csv")
