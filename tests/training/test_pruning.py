import pytest
import torch
from transformers import AutoModel, BertConfig, DistilBertConfig

from tamis.engines.network import Network
from tamis.errors import TamisError
from tamis.training.pruning import narrow


def test_neurons_that_repeat_others_or_never_move_go_without_loss():
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24}
    network = Network(
        AutoModel.from_config(BertConfig(vocab_size=99, initializer_range=0.5, **shape)), 3
    ).eval()
    with torch.no_grad():
        for layer in network.encoder.encoder.layer:
            up, down = layer.intermediate.dense, layer.output.dense
            up.weight[:6], up.bias[:6] = 0, 1
            up.weight[6:12], down.weight[:, 6:12] = up.weight[12:18].clone(), down.weight[:, 12:18] / 8
    fresh = torch.randint(99, (8, 20))
    before = network(fresh)

    narrow(network, 12, torch.randint(99, (30, 20)).tolist())

    assert network.encoder.config.intermediate_size == 12
    assert network.encoder.encoder.layer[1].output.dense.weight.shape == (16, 12)
    assert torch.allclose(network(fresh), before, atol=0.01)


def test_another_kind_of_encoder_is_refused():
    encoder = AutoModel.from_config(
        DistilBertConfig(vocab_size=99, dim=16, n_layers=1, n_heads=2, hidden_dim=24)
    )
    with pytest.raises(TamisError, match="feed_forward"):
        narrow(Network(encoder, 2), 12, [[1, 2, 3]])
