"""Trains the checker's adapter: LoRA on the top layers of the inference model.

It makes one pass over the training sources, in the order of `claim_data.sources`. It can be stopped
at any time, and goes on from its folder. Each claim is scored before it is learned, and
FOLDER/scores.jsonl keeps those scores, so its worst lines show what the model still gets wrong.
"""

import argparse
import json
import random
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path

import torch
from claim_data import Example, cases_of, examples, is_short, sources
from safetensors.torch import save_file
from torch.nn import functional

from koeval._claims.checkers import find_evidence
from koeval._models import inference, sentences
from koeval._models.deberta import SEPARATOR, Deberta
from koeval._models.pretrained import MULTILINGUAL_MINILM

RANK, SCALE, FIRST_LAYER = 16, 2.0, 5
LEARNING_RATE, WARMUP = 5e-4, 0.03
CLAIMS_A_STEP = 8
SOURCES_A_ROUND = 6  # their claims are shuffled together, and the state is saved after them
EASY = 0.15  # a claim with a lower loss is not worth the time of a backward pass
SEED = 0


class LowRank(torch.nn.Module):
    def __init__(self, frozen: torch.nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = torch.nn.Parameter(torch.empty(RANK, frozen.in_features))
        self.up = torch.nn.Parameter(torch.zeros(frozen.out_features, RANK))
        torch.nn.init.kaiming_uniform_(self.down, a=5**0.5)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return self.frozen(states) + (SCALE * states @ self.down.T) @ self.up.T


def add_adapter(model: torch.nn.Module) -> dict[str, torch.nn.Parameter]:
    model.requires_grad_(False)
    for name, module in list(model.named_modules()):
        in_top_layer = ".layer." in name and int(name.split(".")[3]) >= FIRST_LAYER
        if in_top_layer and isinstance(module, torch.nn.Linear):
            model.set_submodule(name, LowRank(module))
    return {name: each for name, each in model.named_parameters() if each.requires_grad}


def pairs_of(some: list[dict]) -> list[list[tuple[Example, tuple[str, str]]]]:
    """Each sentence with its twins, and the evidence that koeval finds for each."""
    own = [example for source in some for example in examples(source)]
    cases = cases_of(own)
    evidence = find_evidence(cases, sentences.load(MULTILINGUAL_MINILM))
    found = [
        (example, (case.source.premise(numbers[0]), case.claims[0].text))
        for example, case, numbers in zip(own, cases, evidence, strict=True)
        if case.claims
    ]
    return [list(twins) for _, twins in groupby(found, lambda e: (e[0].source["id"], e[0].line))]


def loss_of(logits: torch.Tensor, kind: str) -> torch.Tensor:
    """Mostly supported against unsupported, and a little invented against contradicted."""
    if kind == "supported":
        return -functional.log_softmax(logits, 0)[0]
    unsupported = logits.logsumexp(0) - logits[1:].logsumexp(0)
    return unsupported - 0.2 * functional.log_softmax(logits[1:], 0)[int(kind != "invented")]


def token_loss(of_tokens: torch.Tensor, ids: list[int], true_ids: list[int]) -> torch.Tensor:
    """One of the tokens in which a twin differs from its true sentence is wrong, and no other."""
    start, true_start = ids.index(SEPARATOR), true_ids.index(SEPARATOR)
    differs = torch.zeros(len(ids), dtype=torch.bool)
    matcher = SequenceMatcher(None, true_ids[true_start:], ids[start:], autojunk=False)
    for change, _, _, first, stop in matcher.get_opcodes():
        if change != "equal":  # a deletion shows in the token before it
            differs[start + min(first, stop - 1) : start + stop] = True
    loss = functional.softplus(of_tokens[~differs].logsumexp(0))
    return loss + functional.softplus(-of_tokens[differs].logsumexp(0)) if differs.any() else loss


def size_of(some: Iterable[dict]) -> float:
    """In claims, of which those of a short source count for half."""
    return sum(len(examples(each)) / (2 if is_short(each) else 1) for each in some)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the state, the scores and the adapter")
    parser.add_argument("--bfloat16", action="store_true", help="faster, on a CPU that has it")
    arguments = parser.parse_args()
    folder, plan = arguments.folder, {each["id"]: each for each in sources(held_out=False)}
    planned = size_of(plan.values())
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(SEED)
    loaded = inference.load_base("cpu")
    model = Deberta(loaded.model.bfloat16() if arguments.bfloat16 else loaded.model)
    weights = add_adapter(loaded.model)
    weights["token_head"] = model.token_head.requires_grad_()
    optimizer = torch.optim.AdamW(weights.values(), betas=(0.9, 0.98))
    done: list[str] = []
    if (saved := folder / "state.pt").exists():
        state = torch.load(saved)
        for name, values in state["weights"].items():
            weights[name].data.copy_(values)
        optimizer.load_state_dict(state["optimizer"])
        done = state["done"]

    def learn(example: Example, pair: tuple[str, str], own: dict, true: dict) -> list:
        """Adds the claim's gradient, and gives its line of scores.jsonl."""
        torch.set_flush_denormal(True)
        with torch.autocast("cpu", enabled=arguments.bfloat16):
            logits, of_tokens = (each[0].float() for each in model.forward(**loaded.tensors([own])))
        loss = loss_of(logits, example.kind)
        loss = loss + token_loss(of_tokens, own["input_ids"], true["input_ids"])
        if loss > EASY:
            (loss / CLAIMS_A_STEP).backward()
        margins = (logits[0] - logits[1:].logsumexp(0), -of_tokens.logsumexp(0))
        labels = (example.source["id"], example.style, example.kind)
        return [*labels, *(each.item() for each in margins), *pair]

    # A claim for each core is faster than all cores on one claim.
    pool = ThreadPoolExecutor(torch.get_num_threads())
    torch.set_num_threads(1)
    while names := [name for name in plan if name not in done][:SOURCES_A_ROUND]:
        some = [plan[name] for name in names]
        before = size_of(plan[name] for name in done)
        groups = pairs_of(some)
        random.Random(len(done)).shuffle(groups)
        scores, waiting = [], []
        for number, twins in enumerate(groups):
            inputs, _ = loaded.encode(*zip(*(pair for _, pair in twins), strict=True))
            waiting += [
                pool.submit(learn, *twin, own, inputs[0])
                for twin, own in zip(twins, inputs, strict=True)
            ]
            if len(waiting) >= CLAIMS_A_STEP or twins is groups[-1]:
                scores += [each.result() for each in waiting]
                progress = (before + size_of(some) * (number + 1) / len(groups)) / planned
                rate = min(progress / WARMUP, 1, max(0.05, 2 * (1 - progress)))
                optimizer.param_groups[0]["lr"] = LEARNING_RATE * rate
                torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
                optimizer.step()
                optimizer.zero_grad()
                waiting = []
        done += names
        state = {"weights": weights, "optimizer": optimizer.state_dict(), "done": done}
        torch.save(state, folder / "state.new")
        (folder / "state.new").replace(saved)
        # The scale goes into the weights, so that merging the adapter is a plain product.
        adapter = {n: (w * SCALE if n.endswith(".up") else w).half() for n, w in weights.items()}
        save_file(adapter, folder / inference.ADAPTER.name)
        with (folder / "scores.jsonl").open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(each, ensure_ascii=False) + "\n" for each in scores)
        print(f"{(before + size_of(some)) / planned:.0%} done", flush=True)


if __name__ == "__main__":
    main()
