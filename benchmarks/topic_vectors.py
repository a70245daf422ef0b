"""Write the word vectors by which `off_topic` and `reply_score` tell subjects apart.

They are the embeddings of Kiwi's language model (Apache-2.0), so no corpus is read. Kiwi gives only
cosines, and the cosines with a few hundred anchor words fix each vector.
"""

from pathlib import Path

import numpy as np
from kiwipiepy import Kiwi

from koeval._korean.replies.turns import dictionary_form

TABLE = Path(__file__).parents[1] / "koeval" / "_korean" / "replies" / "topics.npz"
WORDS = 36_000
ANCHORS = slice(200, 6200, 15)
KIWI_DIMENSIONS = 256
DIMENSIONS = 64
STEPS = 16  # in a unit of length


def embeddings() -> dict[str, np.ndarray]:
    """From the commonest word down, which is how Kiwi numbers them."""
    kiwi = Kiwi(model_type="cong", load_multi_dict=False)
    # Any context will do: this is only the way to list the vocabulary.
    vocabulary = sorted(kiwi.predict_next_morpheme("그리고", top_n=80_000), key=lambda m: m.id)
    ids: dict[str, int] = {}
    for each in vocabulary:
        word = dictionary_form(each.form, each.tag.partition("-")[0])
        if word.isalpha() and not np.isnan(kiwi.morpheme_similarity(each.id, each.id)):
            ids.setdefault(word, each.id)
    chosen = list(ids.values())[:WORDS]
    cosines = np.array([[kiwi.morpheme_similarity(a, b) for b in chosen[ANCHORS]] for a in chosen])
    values, axes = np.linalg.eigh(cosines[ANCHORS])
    vectors = cosines @ (axes[:, -KIWI_DIMENSIONS:] / np.sqrt(values[-KIWI_DIMENSIONS:]))
    return dict(zip(ids, vectors, strict=False))


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def main() -> None:
    found = embeddings()
    vectors = np.array(list(found.values()))
    # Rare words lie close together whatever they mean, and so do verbs. That is taken out.
    rarity = np.log(np.arange(len(found)) + 50)
    is_verb = np.array([word.endswith("다") for word in found])
    for kind in (is_verb, ~is_verb):
        trend = np.vander(rarity[kind] - rarity.mean(), 4)
        vectors[kind] -= trend @ np.linalg.lstsq(trend, vectors[kind], rcond=None)[0]
    whitened = np.linalg.svd(unit_length(vectors), full_matrices=False)[0][:, :DIMENSIONS]
    np.savez_compressed(
        TABLE,
        words=np.frombuffer(" ".join(found).encode(), dtype=np.uint8),
        vectors=np.round(STEPS * unit_length(whitened)).astype(np.int8),
    )


if __name__ == "__main__":
    main()
