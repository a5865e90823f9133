"""A user's torch module plays and exports as it computes, or is refused with the cause."""

import pickle

import numpy as np
import onnx
import pytest
import torch
from javascript import in_node, needs_node
from networks import decisions
from torch import nn
from torch.nn import functional

import trash_agents
from trash_agents.exporters.checks import sample_positions
from trash_agents.sb3 import VecEnv
from trash_env import InputError, make_rules, rank_features

RULES = make_rules("locked", layout=5, shrink=False)
RAW, RANKS = 78, 126

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit:DeprecationWarning")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)


class Computes(nn.Module):
    """A forward that is given as a function of some layers."""

    def __init__(self, function, *layers):
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)

    def forward(self, features):
        return self.function(features, *self.layers)


class ActorCritic(nn.Module):
    def __init__(self):
        super().__init__()
        self.critic = nn.Sequential(nn.Linear(RAW, 9), nn.GELU(), nn.Linear(9, 9), nn.Tanh(), nn.Linear(9, 1))
        self.body, self.actor = nn.Linear(RAW, 16), nn.Linear(16, 12, bias=False)
        self.register_buffer("mean", torch.rand(RAW))

    def forward(self, features, temperature=2.0, mask=None):
        value = self.critic(features)
        logits = self.actor(functional.relu(self.body((features - self.mean) / 4))) / temperature
        return value, torch.distributions.Categorical(logits=logits.masked_fill(~mask, -torch.inf))


class ReadsTheMask(nn.Linear):
    def forward(self, features, allowed=None):
        return super().forward(features) + (0 if allowed is None else 50 * (1 - allowed).roll(1, 1))


def stack(*between):
    return nn.Sequential(nn.Linear(RAW, 16), *between, nn.Linear(16, 12))


def with_batch_norm():
    module = stack(nn.BatchNorm1d(16), nn.ReLU(inplace=True), nn.Dropout())
    module(torch.randn(64, RAW))
    return module


def compiled_three_ways():
    class Decorated(nn.Module):
        @torch.compile
        def forward(self, inputs):
            return inputs.sin()

    module = stack(torch.compile(nn.GELU()), Decorated())
    module.compile()
    return torch.compile(module)


def duelling(features, body, value, advantage):
    hidden = body(features).tanh()
    return value(hidden) + advantage(hidden) - advantage(hidden).mean()


def logits_of(module, observations, masks, width):
    features = torch.tensor(observations if width == RAW else rank_features(observations, RULES))
    features = features.to(next(module.parameters()).dtype)
    with torch.no_grad(), torch.compiler.set_stance("force_eager"):
        if isinstance(module, ActorCritic):
            return module(features, mask=torch.tensor(masks != 0))[1].logits
        if isinstance(module, ReadsTheMask):
            return module(features, torch.tensor(masks).float())
        return module.eval()(features)


def assert_same_moves(module, *players, width=RAW):
    observations, masks = decisions(RULES)
    observations, masks = (each[masks.sum(axis=1) > 1] for each in (observations, masks))
    expected = np.where(masks, logits_of(module, observations, masks, width), -np.inf).argmax(axis=1)
    for player in players:
        assert (trash_agents.load(player, RULES).act(observations, masks) == expected).mean() > 0.998


STACKS = {
    "mixed": lambda: stack(nn.Tanh(), nn.Linear(16, 16), nn.ReLU()),
    "no hidden layer": lambda: nn.Linear(RAW, 12),
    "actor and critic": ActorCritic,
    "batch norm": with_batch_norm,
    "softmax": lambda: stack(nn.ReLU()).append(nn.Softmax(dim=-1)),
    "double": lambda: stack(nn.Tanh()).double(),
    "compiled": lambda: torch.compile(stack(nn.ReLU())),
    "scripted": lambda: torch.jit.script(stack(nn.Tanh())),
    "by hand": lambda: Computes(
        lambda x, a, b: torch.einsum("nh,ah->na", (x @ a.weight.T).clamp(min=0), b.weight), *stack()
    ),
    "duelling": lambda: Computes(
        duelling,
        nn.Linear(RAW, 16),
        *(nn.Sequential(nn.Linear(16, 8), nn.ReLU(), nn.Linear(8, outputs)) for outputs in (1, 12)),
    ),
}


@pytest.mark.parametrize("kind", STACKS)
def test_a_stack_of_linear_layers_is_found_however_it_is_written(kind):
    module = STACKS[kind]()
    [path] = trash_agents.export(module, "own.safetensors", RULES)
    assert module.training
    assert_same_moves(module, module, path)


@needs_node
def test_a_stack_keeps_its_logits_and_moves_in_every_format():
    module = nn.Sequential(nn.Linear(RANKS, 9), nn.Tanh(), nn.Linear(9, 7), nn.ReLU(), nn.Linear(7, 12))
    positions, observations, masks = zip(*sample_positions(RULES, 200, 5), strict=True)
    observations, masks = np.array(observations), np.array(masks)
    expected = logits_of(module, observations, masks, RANKS).numpy()
    for name in ("own.safetensors", "own.onnx"):
        logits = trash_agents.load(trash_agents.export(module, name, RULES)[0]).logits(observations, masks)
        np.testing.assert_allclose(logits[masks != 0], expected[masks != 0], atol=1e-5)
    path, _ = trash_agents.export(module, "own.mjs", RULES)
    actions = in_node(path, "(module, all) => all.map((each) => module.advise(each).action)", positions)
    assert actions == np.where(masks, expected, -np.inf).argmax(axis=1).tolist()


OTHERS = {
    "layer norm": lambda: stack(nn.LayerNorm(16), nn.ReLU()),
    "residual": lambda: Computes(lambda x, a, b: a(x) + b(x), stack(nn.ReLU()), nn.Linear(RAW, 12)),
    "optional mask": lambda: ReadsTheMask(RAW, 12),
    "compiled": compiled_three_ways,
    "scripted": lambda: torch.jit.script(stack(nn.ELU())),
    "transformer": lambda: Computes(
        lambda x, layer, head: head(layer(x.reshape(-1, 13, 6)).flatten(1)),
        nn.TransformerEncoderLayer(6, 2, 8, batch_first=True),
        nn.Linear(RAW, 12),
    ),
}


@pytest.mark.parametrize("kind", OTHERS)
def test_any_other_module_exports_to_onnx(kind):
    module = OTHERS[kind]()
    with pytest.raises(InputError, match=r"not compute a stack .* ends in \.onnx"):
        trash_agents.export(module, "own.mjs", RULES)
    path, _ = trash_agents.export(module, "own.onnx", RULES)
    assert module.training and b"site-packages" not in path.read_bytes()
    assert b"test_modules" not in path.read_bytes() and onnx.load(path).opset_import[0].version == 15
    assert_same_moves(module, module, path)


def test_a_module_that_needs_newer_operators_gets_a_later_opset():
    def folded(features, layer):
        return functional.fold(layer(features).sin()[:, :, None], (3, 4), (3, 4)).flatten(1)

    module = Computes(folded, nn.Linear(RANKS, 12))
    path, _ = trash_agents.export(module, "own.onnx", RULES)
    assert onnx.load(path).opset_import[0].version == 20
    assert_same_moves(module, path, width=RANKS)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Computes(lambda x, a: a(x) * torch.tensor(a(x).numpy()), stack()), "another size"),
        (lambda: stack(nn.BatchNorm1d(16, track_running_stats=False)), "batch of one"),
        (lambda: Computes(lambda x, a: a(x) - a(x).mean(0), nn.Linear(RAW, 12)), "rest of the batch"),
        (lambda: Computes(lambda x, a: a(x).digamma(), nn.Linear(RAW, 12)), "aten::digamma"),
        (lambda: Computes(lambda x, a: a(x[:, :, None])[:, :, 0], nn.Conv1d(RAW, 12, 1).double()), "Conv"),
        (lambda: nn.Linear(RAW, 5), "shape"),
        (lambda: nn.Linear(9, 12), "78 raw inputs"),
        (lambda: nn.LazyLinear(12), "Call it once"),
    ],
)  # fmt: skip
def test_a_module_that_cannot_be_exported_is_told_why(make, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        trash_agents.export(make(), "own.onnx", RULES)
    assert not list(tmp_path.iterdir())


def test_a_second_parameter_that_is_no_mask_is_left_out():
    class Recurrent(nn.GRUCell):
        def forward(self, features, state=None):
            return super().forward(features, state)[:, :12]

    class Inverted(nn.Linear):
        def forward(self, features, illegal=None):
            logits = super().forward(features)
            return logits if illegal is None else logits.masked_fill(illegal, -1e9)

    for module in (Recurrent(RAW, 16), Inverted(RAW, 12)):
        assert_same_moves(module, module)


def test_playing_sets_every_mode_back_by_train():
    class Merging(nn.Linear):
        merged = False

        def train(self, mode=True):
            self.merged = not mode
            return super().train(mode)

    module = nn.Sequential(Merging(RAW, 12), Merging(12, 12).eval())
    trash_agents.load(module).act(*decisions(RULES, 4, 4))
    assert [(part.training, part.merged) for part in module] == [(True, False), (False, True)]


def test_an_act_for_tensors_is_named_and_one_for_something_else_is_passed_over():
    class ForTensors(nn.Linear):
        def act(self, state, mask):
            return self(state).argmax(1)

    class Exploring(nn.Linear):
        def act(self, state, epsilon):
            return 0 if epsilon > 0.5 else self(torch.as_tensor(state).float()).argmax(-1)

    for use in (trash_agents.load, lambda module: VecEnv(2, opponent=module)):
        with pytest.raises(InputError, match="its act must take NumPy arrays"):
            use(ForTensors(RAW, 12))
    module = Exploring(RAW, 12)
    assert_same_moves(module, module, trash_agents.export(module, "own.safetensors", RULES)[0])


def test_a_file_that_torch_saved_is_told_how_to_proceed(run, tmp_path):
    module = stack(nn.ReLU())
    torch.save(module.state_dict(), "state.pt")
    torch.save(module, "legacy.pth", _use_new_zipfile_serialization=False)
    torch.jit.script(module).save("scripted")
    (tmp_path / "agent.pkl").write_bytes(pickle.dumps(module))
    for name in ("state.pt", "legacy.pth", "scripted", "agent.pkl"):
        assert "trash_agents.export(module" in run(f"export {name} --out own.onnx", 2)


@pytest.mark.parametrize(
    "ending",
    [
        lambda logits, mask: torch.distributions.Categorical(logits.softmax(-1)),
        lambda logits, mask: (logits.softmax(-1) + 1e-8).log(),
        lambda logits, mask: functional.normalize(logits.softmax(-1) * mask, p=1),
        lambda logits, mask: logits + mask.float().log().clamp(min=-1e38),
    ],
)
def test_what_keeps_the_order_of_the_logits_does_not_hide_a_stack(ending):
    class Ends(nn.Sequential):
        def forward(self, features, mask):
            return ending(super().forward(features), mask)

    plain = stack(nn.ReLU())
    assert_same_moves(plain, trash_agents.export(Ends(*plain), "own.safetensors", RULES)[0])


def test_what_changes_the_order_after_a_softmax_still_goes_to_onnx():
    module = Computes(lambda features, layers: -layers(features).softmax(-1), stack(nn.ReLU()))
    with pytest.raises(InputError, match="onnx"):
        trash_agents.export(module, "own.safetensors", RULES)
    assert_same_moves(module, trash_agents.export(module, "own.onnx", RULES)[0])
