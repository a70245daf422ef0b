"""Write koeval/_models/baselines.json: BERTScore between unrelated Korean sentences.

The sentences are 1,500 of news and 1,500 of everyday talk; neither set is one that has ratings.
"""

import json
import random
import tempfile
from pathlib import Path

from data_sets import parser, records

import koeval
from koeval.metrics._bertscore import PARTS, short_name

MODELS = (
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/xlm-roberta-base",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)
OF_EACH_SET = 1500

if __name__ == "__main__":
    data = parser(__doc__).parse_args().data
    chance = random.Random(0)
    texts = [
        text
        for name, field in (("news_ntrex", "text"), ("dialog_chatbot", "reference"))
        for text in chance.sample(sorted({r[field] for r in records(data, name)}), OF_EACH_SET)
    ]
    baselines = {}
    with tempfile.TemporaryDirectory() as folder:
        for model in MODELS:
            found = koeval.fit(f"baseline:model={model}", texts, Path(folder, "baseline.json"))
            key = f"{short_name(model)}:{found['layer']}"
            baselines[key] = {part: round(found[part], 5) for part in PARTS}
    target = Path(koeval.__file__).parent / "_models" / "baselines.json"
    target.write_text(json.dumps(baselines, indent=2) + "\n")
