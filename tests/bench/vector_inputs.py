"""Makes a base of vectors as FILE.npy, and its queries beside it.

Use: python vector_inputs.py FILE.npy images
     python vector_inputs.py FILE.npy byte_clusters n d m
     python vector_inputs.py FILE.npy words VECTORS d
     python vector_inputs.py FILE.npy sentences

`words` takes the first d axes of the file `vocab/vectors` of spaCy's model en_core_web_lg. `sentences` embeds
the glosses of Debian's wordnet-base, and needs onnxruntime, tokenizers 0.22 and huggingface_hub.
"""

import sys
from itertools import groupby
from pathlib import Path

import numpy as np
from inputs import fashion

QUERY_COUNT, WORD_COUNT, SENTENCE_COUNT = 10_000, 300_000, 100_000
MODEL, WORDNET = "Xenova/all-MiniLM-L6-v2", Path("/usr/share/wordnet")


def images(rng):
    return np.split(fashion(rng, 70_000, 784), [60_000])


def byte_clusters(rng, count, dims, query_count):
    """Imitate SIFT descriptors: a thousand overlapping clusters of bytes, most of them small."""
    centres = rng.gamma(1.2, 30, (1000, int(dims))).astype("f4")
    rows = np.empty((int(count) + int(query_count), int(dims)), "u1")
    for first in range(0, len(rows), 100_000):
        part = rows[first : first + 100_000]
        noise = 20 * rng.standard_normal(part.shape, "f4")
        part[:] = np.clip(centres[rng.integers(1000, size=len(part))] + noise, 0, 255)
    return np.split(rows, [int(count)])


def words(rng, path, dims):
    """Draw the queries and the base apart from each other. The base keeps the model's order."""
    vectors = np.load(path)[:, : int(dims)]
    rows = rng.permutation(np.flatnonzero(vectors.any(axis=1)))
    return vectors[np.sort(rows[QUERY_COUNT:][:WORD_COUNT])], vectors[rows[:QUERY_COUNT]]


def sentences(rng):
    """Embed short glosses and examples as the mean of their tokens, which leaves their lengths unequal."""
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    lines = (line for path in WORDNET.glob("data.*") for line in path.read_text().splitlines())
    texts = {
        text.strip(' "') for line in lines if line[0] != " " for text in line.partition("| ")[2].split(";")
    }
    texts = rng.permutation(sorted(text for text in texts if 12 < len(text) <= 75)).tolist()
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    tokens = [each.ids for each in tokenizer.encode_batch(texts[: SENTENCE_COUNT + QUERY_COUNT])]
    session = InferenceSession(hf_hub_download(MODEL, "onnx/model_quantized.onnx"))
    vectors = np.empty((len(tokens), 384), "f4")

    def length(row):
        return len(tokens[row])

    for _, group in groupby(sorted(range(len(tokens)), key=length), length):
        rows = list(group)
        for batch in np.array_split(rows, len(rows) // 64 + 1):
            ids = np.array([tokens[row] for row in batch])
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
            vectors[batch] = session.run(None, inputs)[0].mean(axis=1)
    return np.split(vectors, [SENTENCE_COUNT])


if __name__ == "__main__":
    target = Path(sys.argv[1])
    base, queries = globals()[sys.argv[2]](np.random.default_rng(0), *sys.argv[3:])
    np.save(target.with_stem(f"{target.stem}-queries"), queries)
    np.save(target, base)
