import numpy as np

from kibun.labeling.labelled import Labelled
from kibun.learning.recipe import CoTeacher, Recipe, Teacher
from kibun.learning.teaching import Teaching
from tests.tiny_encoders import save_japanese_bert


def test_a_co_teachers_scores_outlive_its_network_but_not_a_change_of_labels(diaries, tmp_path):
    save_japanese_bert(tmp_path / "bert")
    stage = CoTeacher(encoder=str(tmp_path / "bert"), members=2, epochs=1, learning_rate=5e-3)
    recipe, folder = Recipe(name="test", teacher=Teacher(encoder="recurrent")), tmp_path / "checkpoints"
    labelled = diaries.sample(64)

    def scores(labels):
        members = Teaching(recipe, labels, Labelled.of([]), checkpoints=folder).co_teach(stage, labels)
        return np.array([member.predict(labelled.texts) for member in members])

    first = scores(labelled)
    assert not np.allclose(*first)
    for network in list(folder.glob("*.pt")):
        network.unlink()
    assert (scores(labelled) == first).all()
    assert not list(folder.glob("*.pt"))
    assert not np.allclose(scores(Labelled(labelled.texts, 1 - labelled.values)), first)
