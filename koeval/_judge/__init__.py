"""A language model as judge: rubrics, prompts, the server and its verdicts."""
