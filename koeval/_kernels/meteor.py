"""METEOR's alignment: every possible match, in as few contiguous chunks as a bounded search finds.

Two neighbours that match two neighbours form a link. Chunks are matches minus links, so the search
is for the most links that fit together.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise

NEAREST_REPEATS = 16  # the k-th copy of a bigram is tried against copies k - 16 to k + 16
MAX_SEARCHED_LINKS = 60
MAX_STEPS = 2000

Matching = dict[int, int]  # prediction place to reference place


def align(prediction: Sequence[Hashable], reference: Sequence[Hashable]) -> Matching:
    options, most_links = _link_options(prediction, reference)
    matching = _longest_runs_first(options)
    if links(matching) < most_links and len(options) <= MAX_SEARCHED_LINKS:
        matching = _search(options, matching, most_links)
    taken = set(matching.values())
    free = defaultdict(list)
    for j in reversed(range(len(reference))):
        if j not in taken:
            free[reference[j]].append(j)
    for i, token in enumerate(prediction):
        if i not in matching and free.get(token):
            matching[i] = free[token].pop()
    return matching


def links(matching: Matching) -> int:
    return sum(matching.get(i + 1) == j + 1 for i, j in matching.items())


def _link_options(
    prediction: Sequence[Hashable], reference: Sequence[Hashable]
) -> tuple[dict[int, list[int]], int]:
    """Where in the reference each bigram could go, and how many could do so at best."""
    homes = defaultdict(list)
    for j, bigram in enumerate(pairwise(reference)):
        homes[bigram].append(j)
    options = {}
    seen: Counter[Hashable] = Counter()
    most_links = 0
    for i, bigram in enumerate(pairwise(prediction)):
        if found := homes.get(bigram):
            copy = seen[bigram]
            seen[bigram] += 1
            most_links += copy < len(found)
            middle = min(copy, len(found))
            options[i] = found[max(0, middle - NEAREST_REPEATS) : middle + NEAREST_REPEATS + 1]
    return options, most_links


def _longest_runs_first(options: dict[int, list[int]]) -> Matching:
    growing: dict[tuple[int, int], int] = {}
    for i in reversed(options):
        for j in options[i]:
            growing[i, j] = growing.pop((i + 1, j + 1), 1) + 1
    runs = [(-length, i, j) for (i, j), length in growing.items()]
    heapq.heapify(runs)
    matching: Matching = {}
    taken: set[int] = set()
    while runs:
        negative_length, i, j = heapq.heappop(runs)
        steps = range(-negative_length)
        blocked = [step for step in steps if i + step in matching or j + step in taken]
        if not blocked:
            matching.update((i + step, j + step) for step in steps)
            taken.update(range(j, j + len(steps)))
            continue
        for before, after in pairwise([-1, *blocked, len(steps)]):
            if after - before > 2:
                heapq.heappush(runs, (before + 1 - after, i + before + 1, j + before + 1))
    return matching


def _search(options: dict[int, list[int]], best: Matching, most_links: int) -> Matching:
    """Branch and bound, from the greedy answer."""
    places = list(options)
    best_links = links(best)
    stack: list[tuple[int, int, Matching]] = [(0, 0, {})]
    for _ in range(MAX_STEPS):
        if not stack or best_links == most_links:
            break
        done, count, matching = stack.pop()
        if count > best_links:
            best, best_links = matching, count
        if count + len(places) - done <= best_links:
            continue
        i, taken = places[done], set(matching.values())
        stack.append((done + 1, count, matching))
        for j in options[i]:
            starts_free = matching[i] == j if i in matching else j not in taken
            if starts_free and j + 1 not in taken:
                stack.append((done + 1, count + 1, matching | {i: j, i + 1: j + 1}))
    return best
