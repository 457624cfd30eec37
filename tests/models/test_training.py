import numpy as np
import pytest
import torch
import transformers
from torch import nn

from kibun.errors import KibunError
from kibun.models.runtime import Runtime
from kibun.models.schedule import Schedule
from kibun.models.training import trainer
from kibun.models.training.export import export, restore
from kibun.models.training.network import MAIN, Network
from kibun.models.training.pieces import build_tokenizer
from kibun.models.training.recurrent import RecurrentEncoder
from kibun.models.training.trainer import Task, fit, task_loss
from kibun.models.training.transformer import TransformerEncoder, load_vocabulary
from kibun.models.vocabulary import Framing, Vocabulary
from tests.tiny_encoders import save_japanese_bert, save_modernbert

TEXTS = ["今日は楽しい", "雨", "電車が止まって会議に間に合わないかもしれないので、とても心配です。"]


@pytest.fixture(scope="module", params=[save_japanese_bert, save_modernbert])
def encoder(request, tmp_path_factory):
    return str(request.param(tmp_path_factory.mktemp("encoder") / "tiny"))


def recurrent_network(outputs=2):
    torch.manual_seed(0)
    return Network(RecurrentEncoder(nn.Embedding(20, 8, sparse=True), 8), {MAIN: outputs})


def parity_task(loss="bce"):
    """The label says whether an input ends on an even piece."""
    random = np.random.default_rng(0)
    inputs = [random.integers(20, size=random.integers(1, 4)).tolist() for _ in range(256)]
    return Task(MAIN, inputs, np.eye(2, dtype=np.float32)[[each[-1] % 2 for each in inputs]], loss)


def learns(module):
    return any(weight.grad is not None and weight.grad.any() for weight in module.parameters())


@pytest.mark.parametrize(("name", "loss", "other"), [(MAIN, "bce", "emoji"), ("emoji", "mse", MAIN)])
def test_a_tasks_loss_reaches_the_shared_encoder_and_its_own_but_not_the_other(encoder, name, loss, other):
    network = Network(TransformerEncoder(encoder, pooling="cls"), {MAIN: 8, "emoji": 8}, private=True)
    task_loss(network, Task(name, [[2, 7, 8, 3], [2, 9, 3]], np.ones((2, 8)), loss), [0, 1]).backward()
    assert learns(network.shared)
    assert learns(network.private[name])
    assert not learns(network.private[other])
    assert not learns(network.heads[other])
    assert network.heads[name].in_features == 2 * network.shared.width


def test_a_missing_label_teaches_nothing():
    network = recurrent_network()
    task_loss(network, Task(MAIN, [[1, 2], [3]], np.array([[1, np.nan], [0, np.nan]])), [0, 1]).backward()
    assert network.heads[MAIN].weight.grad.any(1).tolist() == [True, False]


@pytest.mark.parametrize(("optimizer", "loss"), [("adamw", "bce"), ("adabound", "softmax"), ("adamw", "mse")])
def test_each_optimizer_and_loss_learns(optimizer, loss):
    network, task = recurrent_network(), parity_task(loss)
    rates = {"learning_rate": 0.03, "final_learning_rate": 1.0, "piece_learning_rate": 0.05}
    fit(network, [task], Schedule(epochs=12, optimizer=optimizer, **rates))
    assert (network.logits(task.inputs).argmax(1) == task.targets.argmax(1)).mean() > 0.9


def test_an_interrupted_run_resumes_and_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    class Interrupting(list):
        reads = 0
        limit = 10**9

        def __getitem__(self, row):
            self.reads += 1
            if self.reads > self.limit:
                raise KeyboardInterrupt
            return super().__getitem__(row)

    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    plain, schedule = parity_task(), Schedule(epochs=2, learning_rate=0.01)
    unbroken, resumed, inputs = recurrent_network(), recurrent_network(), Interrupting(plain.inputs)
    fit(unbroken, [plain], schedule)
    inputs.limit = 300
    with pytest.raises(KeyboardInterrupt):
        fit(recurrent_network(), [Task(MAIN, inputs, plain.targets)], schedule, checkpoints=tmp_path)
    inputs.reads = 0
    fit(resumed, [Task(MAIN, inputs, plain.targets)], schedule, checkpoints=tmp_path)
    assert inputs.reads == 2 * 256 - 9 * 32
    np.testing.assert_allclose(resumed.logits(plain.inputs), unbroken.logits(plain.inputs), atol=1e-6)


def test_an_exported_transformer_reads_and_scores_as_the_original(encoder, tmp_path):
    network = Network(TransformerEncoder(encoder), {MAIN: 8})
    export(network, load_vocabulary(encoder, 64), tmp_path)
    vocabulary = Vocabulary.load(tmp_path)
    inputs = [vocabulary.frame(pieces) for pieces in vocabulary.pieces(TEXTS)]
    assert inputs == transformers.AutoTokenizer.from_pretrained(encoder)(TEXTS)["input_ids"]
    expected = torch.tensor(network.logits(inputs)).sigmoid()
    np.testing.assert_allclose(Runtime(tmp_path).run(inputs), expected, atol=2e-3)
    with pytest.raises(KibunError, match="cannot be trained further"):
        restore(tmp_path)


def test_a_fast_network_is_restored_from_its_export(tmp_path):
    network, inputs = recurrent_network(), [[1, 2, 3, 4, 5, 6, 7], [8], [9, 10]]
    export(network, Vocabulary(build_tokenizer(TEXTS, []), Framing(64)), tmp_path)
    np.testing.assert_allclose(restore(tmp_path).logits(inputs), network.logits(inputs), atol=1e-6)
    np.testing.assert_allclose(Runtime(tmp_path).run(inputs), torch.tensor(network.logits(inputs)).sigmoid(), atol=1e-6)


def test_an_encoder_that_is_not_there_is_named(tmp_path):
    with pytest.raises(KibunError, match="Cannot load the encoder"):
        TransformerEncoder(str(tmp_path / "missing"))
