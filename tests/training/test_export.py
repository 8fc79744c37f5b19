import onnxruntime
import pytest
import torch
from transformers import AutoConfig, AutoModel

from tamis.engines.encoder import WEIGHTS
from tamis.engines.network import Network
from tamis.training.export import export


# MPNet adds a bias to its attention, so it must keep its own way of attending.
@pytest.mark.parametrize("kind", ["xlm-roberta", "mpnet"])
def test_other_encoders_compute_the_same_once_exported(tmp_path, kind):
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    config = AutoConfig.for_model(kind, vocab_size=99, initializer_range=0.2, **shape)
    network, ids = Network(AutoModel.from_config(config), 3).eval(), torch.randint(3, 99, (1, 50))
    before = network(ids).detach().numpy()

    export(network, 160, tmp_path)

    [after] = onnxruntime.InferenceSession(tmp_path / WEIGHTS).run(None, {"ids": ids.numpy()})
    assert after == pytest.approx(before, abs=0.05)
