"""Decoders against arithmetic, plain enumeration and transformers' `generate`."""

import itertools
import math
import subprocess
import sys
from collections import Counter
from functools import partial

import numpy as np
import pytest

from koeval._util.errors import InputError
from koeval.decoding import beam_search, exhaustive_search, from_transformers, greedy, sample

END, A, B = 0, 1, 2
DECODERS = [greedy, beam_search, exhaustive_search, partial(sample, seed=0)]


def table_model(chances, otherwise=(1, 0, 0)):
    """Next-token probabilities by prefix. Its `calls` holds the batches that it was given."""

    def model(prefixes):
        model.calls.append(prefixes.tolist())
        with np.errstate(divide="ignore"):
            return np.log([chances.get(tuple(row), otherwise) for row in prefixes.tolist()])

    model.calls = []
    return model


def random_model(seed, size=4):
    def model(prefixes):
        generators = [np.random.default_rng([seed, len(row), *row]) for row in prefixes.tolist()]
        return np.log([generator.dirichlet(np.ones(size)) for generator in generators])

    return model


def log_probability_of(model, tokens):
    steps = (np.array([tokens[:place]], dtype=int) for place in range(len(tokens)))
    return sum(model(prefix)[0, token] for prefix, token in zip(steps, tokens, strict=True))


def tokens_of(hypotheses):
    return [each.tokens for each in hypotheses]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("length_penalty", [0, 1])
def test_width_one_is_greedy(seed, length_penalty):
    model, limits = random_model(seed), {"end_token": END, "max_length": 5}
    beam = beam_search(model, width=1, length_penalty=length_penalty, **limits)
    assert beam == [greedy(model, **limits)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("length_penalty", [0, 0.6, 1])
@pytest.mark.parametrize("end_token", [END, [END, B], None])
def test_full_width_beam_is_exhaustive_search(seed, length_penalty, end_token):
    options = {"end_token": end_token, "max_length": 4, "length_penalty": length_penalty}
    model = random_model(seed)
    assert beam_search(model, width=4**4, **options) == exhaustive_search(model, **options)


@pytest.mark.parametrize("length_penalty", [0, 0.6, 1])
def test_exhaustive_search_matches_enumeration(length_penalty):
    model = random_model(0)
    sequences = {
        tokens[: tokens.index(END) + 1] if END in tokens else tokens
        for tokens in itertools.product(range(4), repeat=4)
    }
    scores = {
        each: log_probability_of(model, each) / len(each) ** length_penalty for each in sequences
    }
    found = exhaustive_search(model, end_token=END, max_length=4, length_penalty=length_penalty)
    assert tokens_of(found) == sorted(scores, key=scores.get, reverse=True)
    assert {each.tokens: each.score(length_penalty) for each in found} == pytest.approx(scores)
    assert all(each.finished == (each.tokens[-1] == END) for each in found)
    assert sum(math.exp(each.log_probability) for each in found) == pytest.approx(1)


def test_exhaustive_search_is_refused_above_its_limit():
    search = partial(exhaustive_search, end_token=END, max_length=3)
    assert len(search(random_model(0), max_sequences=40)) == 1 + 3 + 9 + 27
    with pytest.raises(InputError, match="40 sequences by length 3, and max_sequences is 39"):
        search(random_model(0), max_sequences=39)
    model = table_model({})
    with pytest.raises(InputError, match="max_sequences is 100,000"):
        search(model, max_length=10**12)
    assert len(model.calls) == 1


def test_greedy_loses_to_a_beam_of_two():
    model = table_model({(): (0, 0.6, 0.4), (A,): (0.4, 0.3, 0.3), (B,): (0.9, 0.05, 0.05)})
    hasty = greedy(model, end_token=END, max_length=5)
    best = beam_search(model, end_token=END, max_length=5, width=2)[0]
    assert (hasty.tokens, best.tokens) == ((A, END), (B, END))
    assert hasty.log_probability == pytest.approx(math.log(0.6 * 0.4))
    assert best.log_probability == pytest.approx(math.log(0.4 * 0.9))


def test_length_normalisation_lets_the_longer_sequence_win():
    model = table_model({(): (0.6, 0.4, 0), (A,): (0, 0, 1)})
    search = partial(beam_search, model, end_token=END, max_length=5)
    assert tokens_of(search(length_penalty=0)) == [(END,), (A, B, END)]
    assert tokens_of(search()) == [(A, B, END), (END,)]
    assert search()[0].score() == pytest.approx(math.log(0.4) / 3)


def test_finished_hypotheses_are_set_aside_and_the_beam_refills():
    model = table_model({(): (0.5, 0.4, 0.1), (A,): (0, 0.6, 0.4)})
    beam_search(model, end_token=END, max_length=5, width=2)
    assert model.calls == [[[]], [[A]], [[A, A], [A, B]]]


def test_stop_after_can_stop_before_the_best_has_finished():
    model = table_model({(): (0.1, 0.9, 0), (A,): (0.1, 0.9, 0)})
    search = partial(beam_search, model, end_token=END, max_length=5, width=2, length_penalty=0)
    assert tokens_of(search(stop_after=2)) == [(END,), (A, END)]
    assert tokens_of(search()) == [(A, A, END), (END,)]


def test_beam_stops_once_no_prefix_can_catch_up():
    model = table_model({}, otherwise=(0.6, 0.4, 0))
    found = beam_search(model, end_token=END, max_length=1000, width=2, length_penalty=0)
    assert tokens_of(found) == [(END,), (A, END)]
    assert len(model.calls) == 2


def test_beam_goes_on_while_normalisation_can_lift_a_prefix():
    model = table_model({(): (0.6, 0.4, 0), (A,): (0.6, 0.4, 0)}, otherwise=(0, 1, 0))
    best = beam_search(model, end_token=END, max_length=10, width=2)[0]
    assert (best.tokens, best.finished) == ((A,) * 10, False)
    assert best.score() == pytest.approx(math.log(0.4 * 0.4) / 10)


def test_ties_go_to_the_lower_token():
    model, limits = table_model({}, otherwise=(0, 0.5, 0.5)), {"end_token": END, "max_length": 2}
    assert greedy(model, **limits).tokens == (A, A)
    assert tokens_of(beam_search(model, width=3, **limits)) == [(A, A), (A, B), (B, A)]
    assert tokens_of(sample(model, seed=0, count=9, top_k=1, **limits)) == [(A, A)] * 9


@pytest.mark.parametrize("decode", DECODERS)
@pytest.mark.parametrize(
    ("end_token", "tokens", "finished"),
    [(END, (A, B, END), True), ([END, B], (A, B), True), (None, (A, B, END, END), False)],
)
def test_end_tokens_and_the_length_limit(decode, end_token, tokens, finished):
    model = table_model({(): (0, 1, 0), (A,): (0, 0, 1)})
    found = decode(model, end_token=end_token, max_length=np.int64(4))
    [only] = found if isinstance(found, list) else [found]
    assert (only.tokens, only.finished, only.log_probability) == (tokens, finished, 0)


def assert_frequencies(draws, chances):
    counts = Counter(tokens_of(draws))
    assert set(counts) == {tokens for tokens, chance in chances.items() if chance}
    for tokens, chance in chances.items():
        standard_error = math.sqrt(chance * (1 - chance) / len(draws))
        assert abs(counts[tokens] / len(draws) - chance) <= 4 * standard_error


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({}, [15, 50, 5, 30]),
        ({"temperature": 0.5}, [15**2, 50**2, 5**2, 30**2]),
        ({"temperature": np.float32(2)}, [15**0.5, 50**0.5, 5**0.5, 30**0.5]),
        ({"temperature": 1e-320}, [0, 1, 0, 0]),
        ({"top_k": 2}, [0, 50, 0, 30]),
        ({"top_k": 99}, [15, 50, 5, 30]),
        ({"top_p": 0.8}, [0, 50, 0, 30]),
        ({"top_p": 0.81}, [15, 50, 0, 30]),
        ({"top_p": 1e-30}, [0, 1, 0, 0]),
        ({"top_k": 2, "top_p": 0.6}, [0, 1, 0, 0]),  # top-k first: 50 / 80 reaches 0.6
        ({"temperature": 0.5, "top_p": 0.9}, [0, 50**2, 0, 30**2]),  # 3400 / 3650 reaches 0.9
    ],
)
def test_sampling_frequencies(options, weights):
    model = table_model({(): (0.15, 0.5, 0.05, 0.3)})
    draws = sample(model, end_token=None, max_length=1, seed=0, count=10_000, **options)
    assert_frequencies(draws, {(token,): each / sum(weights) for token, each in enumerate(weights)})


def test_sampled_sequences_follow_the_chain_rule_in_any_slice():
    model = table_model({(): (0.2, 0.5, 0.3), (A,): (0.6, 0, 0.4)})
    draws = sample(model, end_token=END, max_length=2, seed=0, count=10_000)
    chances = {(END,): 0.2, (A, END): 0.5 * 0.6, (A, B): 0.5 * 0.4, (B, END): 0.3}
    assert_frequencies(draws, chances)
    assert_frequencies(draws[:1000], chances)


def test_samples_report_the_models_own_log_probability():
    model = random_model(0)
    for draw in sample(
        model, end_token=END, max_length=4, seed=0, count=20, temperature=3, top_k=2
    ):
        assert draw.log_probability == pytest.approx(log_probability_of(model, draw.tokens))


def test_the_seed_decides_the_samples():
    draw = partial(sample, random_model(0), end_token=END, max_length=5, count=20)
    generator = np.random.default_rng(1)
    assert draw(seed=1) == draw(seed=1) == draw(seed=generator)
    assert draw(seed=1) != draw(seed=2)
    assert draw(seed=1) != draw(seed=generator)


def test_a_model_may_overwrite_its_argument():
    def untidy(prefixes):
        table = random_model(0)(prefixes)
        prefixes[:] = 0
        return table

    search = partial(beam_search, end_token=END, max_length=4)
    assert search(untidy) == search(random_model(0))


@pytest.mark.parametrize(
    ("decode", "name", "values"),
    [
        *[(decode, "model", [None, "distilgpt2"]) for decode in DECODERS],
        *[(decode, "max_length", [0, 2.5, None, True]) for decode in DECODERS],
        *[(decode, "end_token", [-1, 4, "</s>", 1.0, True, [[0], []]]) for decode in DECODERS],
        (beam_search, "width", [0, "2"]),
        (beam_search, "stop_after", [0, 1.5]),
        (beam_search, "length_penalty", [-1, 11, math.nan, None]),
        (exhaustive_search, "length_penalty", [-1]),
        (exhaustive_search, "max_sequences", [0, None]),
        (DECODERS[-1], "count", [0]),
        (DECODERS[-1], "seed", [-1, None, 0.5]),
        (DECODERS[-1], "temperature", [0, -1, math.inf, math.nan, "1"]),
        (DECODERS[-1], "top_k", [0, 0.5]),
        (DECODERS[-1], "top_p", [0, 1.1, math.nan, True]),
    ],
)
def test_bad_arguments_are_named(decode, name, values):
    for value in values:
        with pytest.raises(InputError, match=f"^{name} "):
            decode(**{"model": random_model(0), "end_token": END, "max_length": 3, name: value})


@pytest.mark.parametrize("decode", DECODERS)
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (None, r"shape \(\)"),
        (np.log([0.5, 0.5]), r"shape \(2,\), not \(1, vocabulary size\)"),
        (np.zeros((2, 1)), r"shape \(2, 1\)"),
        (np.zeros((1, 0)), r"shape \(1, 0\)"),
        (np.zeros((1, 1, 1)), "last position"),
        ([["가", "나"]], "not return an array of numbers"),
        ([[0, math.nan]], r"prefix \[\], the model returned NaN"),
        ([[0, math.inf]], r"\+inf"),
        ([[-math.inf, -math.inf]], "every token probability 0"),
        ([[0.25, 0.75]], "seems to return probabilities"),
        ([[2000.0, -1.0]], "logits"),
        ([[-3.0, -4.0]], "logits"),
    ],
)
def test_bad_model_output_is_named(decode, answer, cause):
    with pytest.raises(InputError, match=cause):
        decode(lambda prefixes: answer, end_token=END, max_length=3)


@pytest.mark.parametrize(
    ("chances", "cause"),
    [
        ({(): (0, 0.5, 0.5), (B,): (math.nan, 0, 0)}, r"prefix \[2\], the model returned NaN"),
        ({(): (0, 1)}, "vocabulary size changed from 2 to 3"),
    ],
)
def test_later_steps_are_checked_too(chances, cause):
    with pytest.raises(InputError, match=cause):
        beam_search(table_model(chances), end_token=END, max_length=3)


def test_half_precision_is_accepted():
    uniform = np.full((1, 50_000), -math.log(50_000), dtype=np.float16)
    assert greedy(lambda prefixes: uniform, end_token=END, max_length=1).finished


def test_importing_loads_no_torch():
    code = "import sys, koeval.decoding; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_adapter_says_how_to_install_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"\[neural\]"):
        from_transformers(object(), [1])


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def transformers(torch):
    return pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def tiny_model(torch, transformers):
    """Builds a model with random weights, large enough that its output depends on the context."""
    layers = {"hidden_size": 16, "num_hidden_layers": 2, "initializer_range": 0.5}
    settings = {
        "gpt2": {**layers, "num_attention_heads": 2, "max_position_embeddings": 16},
        "llama": {**layers, "num_attention_heads": 2, "intermediate_size": 32},
        "mamba": layers,  # keeps a recurrent state
        "openai-gpt": {**layers, "num_attention_heads": 2},  # keeps nothing
        "t5": {"d_model": 16, "d_ff": 32, "num_layers": 2, "initializer_factor": 3.0},
        "bart": {
            **{"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "init_std": 0.5},
            **{"max_position_embeddings": 16, "forced_eos_token_id": None},
        },
    }
    special = {"bos_token_id": 2, "eos_token_id": 1, "pad_token_id": 0, "decoder_start_token_id": 2}

    def build(kind):
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(kind, vocab_size=30, **special, **settings[kind])
        if config.is_encoder_decoder:
            return transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
        return transformers.AutoModelForCausalLM.from_config(config).eval()

    return build


PROMPT = [5, 9, 7, 11]
KINDS = ["gpt2", "llama", "mamba", "openai-gpt", "t5", "bart"]


@pytest.mark.neural
def test_greedy_equals_generate_on_a_real_model(transformers):
    name = "distilbert/distilgpt2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name)
    for text in ("오늘 날씨가", "The capital of Korea is"):
        inputs = tokenizer(text, return_tensors="pt")
        expected = model.generate(**inputs, do_sample=False, max_new_tokens=12)
        bound = from_transformers(model, inputs.input_ids)
        found = greedy(bound, end_token=tokenizer.eos_token_id, max_length=12)
        assert inputs.input_ids[0].tolist() + list(found.tokens) == expected[0].tolist()


@pytest.mark.neural
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("width", [1, 3])
def test_beam_equals_generate_when_nothing_ends(torch, tiny_model, kind, width):
    model = tiny_model(kind)
    model.generation_config.eos_token_id = None
    expected = model.generate(
        torch.tensor([PROMPT]), max_new_tokens=6, num_beams=width, num_return_sequences=width
    )
    found = beam_search(from_transformers(model, PROMPT), end_token=None, max_length=6, width=width)
    assert [list(each.tokens) for each in found] == expected[:, -6:].tolist()


@pytest.mark.neural
@pytest.mark.parametrize("kind", KINDS)
def test_the_cache_follows_prefixes_that_branch_end_and_restart(torch, tiny_model, kind):
    model = tiny_model(kind)
    bound = from_transformers(model, PROMPT)
    for prefixes in ([[]], [[3], [4]], [[4, 5], [3, 6], [4, 7]], [[4, 7, 8]], [[9, 9, 9, 9]], [[]]):
        if model.config.is_encoder_decoder:
            inputs = {"input_ids": [PROMPT] * len(prefixes)}
            inputs["decoder_input_ids"] = [[2, *row] for row in prefixes]
        else:
            inputs = {"input_ids": [PROMPT + row for row in prefixes]}
        with torch.no_grad():
            logits = model(**{name: torch.tensor(ids) for name, ids in inputs.items()}).logits
        expected = logits[:, -1].log_softmax(-1).numpy()
        assert bound(np.array(prefixes, dtype=int)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.neural
def test_the_prompt_is_read_once(tiny_model):
    model, lengths = tiny_model("gpt2"), []
    model.get_input_embeddings().register_forward_pre_hook(
        lambda _, ids: lengths.append(ids[0].shape[1])
    )
    beam_search(from_transformers(model, PROMPT), end_token=None, max_length=3)
    assert lengths == [len(PROMPT), 1, 1]


@pytest.mark.neural
def test_a_forced_first_token_joins_the_decoder_prompt(torch, tiny_model):
    model = tiny_model("bart")
    explicit = from_transformers(model, PROMPT, decoder_prompt=[2, 17])
    model.generation_config.forced_bos_token_id = 17
    expected = model.generate(torch.tensor([PROMPT]), max_new_tokens=7)[0].tolist()
    for bound in (explicit, from_transformers(model, PROMPT)):
        assert [2, 17, *greedy(bound, end_token=1, max_length=6).tokens] == expected


@pytest.mark.neural
def test_misuse_of_the_adapter_is_named(torch, tiny_model):
    causal, bart, startless = tiny_model("gpt2"), tiny_model("bart"), tiny_model("t5")
    startless.generation_config.update(decoder_start_token_id=None, bos_token_id=None)
    decode = partial(greedy, end_token=None, max_length=20)
    mistakes = {
        "str is not a transformers model": lambda: from_transformers("distilgpt2", PROMPT),
        "GPT2Model is not": lambda: from_transformers(causal.transformer, PROMPT),
        "training mode": lambda: from_transformers(tiny_model("gpt2").train(), PROMPT),
        "prompt must be a token id": lambda: from_transformers(causal, "안녕"),
        "one sequence": lambda: from_transformers(causal, [PROMPT, PROMPT]),
        "prompt is empty": lambda: from_transformers(causal, []),
        "ids end at 29": lambda: from_transformers(causal, [30]),
        "this one is causal": lambda: from_transformers(causal, PROMPT, decoder_prompt=2),
        "no decoder start token": lambda: from_transformers(startless, PROMPT),
        "prompt has 20 tokens": lambda: from_transformers(bart, PROMPT * 5),
        "17 tokens, and the model reads at most 16": lambda: decode(from_transformers(causal, 5)),
        "Wrap a transformers model": lambda: decode(causal),
        "requires grad": lambda: decode(lambda prefixes: torch.zeros(1, 1, requires_grad=True)),
    }
    for cause, mistake in mistakes.items():
        with pytest.raises(InputError, match=cause):
            mistake()
