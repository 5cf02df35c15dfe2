"""A small memory stack that records what it does: Qdrant in local mode, and MiniLM embeddings.

It has four faults on purpose. README.md shows how notgreen finds each one.
"""

import argparse
import json
import os
import re
import sys
import uuid
from functools import cache
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession
from qdrant_client import QdrantClient, models
from tokenizers import CompiledTokenizer, Tokenizer

from notgreen.trace import Entry, Recorder

HERE = Path(__file__).resolve().parent
MODEL = "Xenova/all-MiniLM-L6-v2"
OWNER = "me"
LABELS = {
    "home": "a fact about the house, the car or the garden",
    "people": "a fact about family, friends or pets",
    "work": "a decision about servers, software or work",
    "preference": "something that I like or dislike",
}
RULES = [Entry("rule-1", "Never use emoji."), Entry("rule-2", "Answer in two sentences.")]
BUDGET = 400

recorder = Recorder(HERE / "data/trace.jsonl")


@cache
def model() -> tuple[CompiledTokenizer, InferenceSession]:
    """From the folder that MEMORY_MODEL names, else from the Hugging Face hub."""
    if folder := os.environ.get("MEMORY_MODEL"):
        words, weights = f"{folder}/tokenizer.json", f"{folder}/model.onnx"
    else:
        from huggingface_hub import hf_hub_download

        words, weights = (hf_hub_download(MODEL, f) for f in ("tokenizer.json", "onnx/model.onnx"))
    return Tokenizer.from_file(words).compile(), InferenceSession(weights)


@cache
def embed(text: str) -> np.ndarray:
    tokenizer, session = model()
    encoded = tokenizer.encode(text)
    ids = np.array([encoded.ids[: sum(encoded.attention_mask)]])  # without the padding
    given = {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
    }
    vector = session.run(None, given)[0][0].mean(axis=0)
    return vector / np.linalg.norm(vector)


def remember(store: QdrantClient, message: str) -> None:
    with recorder.write(message) as write:
        if not write.gate("length", len(message) >= 20, f"{len(message)} characters, of 20"):
            return
        scores = {label: embed(message) @ embed(meaning) for label, meaning in LABELS.items()}
        winner = max(scores, key=scores.__getitem__)
        write.labels(scores, winner)
        point = models.PointStruct(
            id=str(uuid.uuid5(uuid.NAMESPACE_OID, message)),
            vector=embed(message).tolist(),
            payload={"text": message, "label": winner, "user": OWNER},
        )
        store.upsert("memory", [point])
        write.keep(message, importance=scores[winner], lifetime="1 year")


def search(store: QdrantClient, query: str, k: int, user: str) -> list[Entry]:
    mine = models.FieldCondition(key="user", match=models.MatchValue(value=user))
    hits = store.query_points(
        "memory", embed(query).tolist(), limit=k, query_filter=models.Filter(must=[mine])
    )
    return [Entry(hit.id[:8], hit.payload["text"], hit.score) for hit in hits.points]


def literal_matches(store: QdrantClient, query: str) -> list[Entry]:
    """Embeddings are poor at acronyms, so those are also looked for as they are written."""
    acronyms = re.findall(r"\b[A-Z]{3,}\b", query)
    points, _ = store.scroll("memory", limit=1000)
    found = (point for point in points if any(word in point.payload["text"] for word in acronyms))
    return [Entry(point.id[:8], point.payload["text"], source="literal") for point in found]


def build_prompt(store: QdrantClient, query: str, k: int, user: str) -> str:
    with recorder.read(query) as read:
        entries = search(store, query, k, user)
        read.stage("search", entries)

        entries = [entry for entry in entries if entry.score >= 0.15]
        known = {entry.id for entry in entries}
        # Fault: a second channel adds its entries inside a stage that is named for removing them.
        entries += [entry for entry in literal_matches(store, query) if entry.id not in known]
        read.stage("exclusion", entries)

        while sum(len(entry.text) for entry in entries) > BUDGET:
            entries.pop()
        read.stage("budget", entries)

        entries += RULES  # Fault: this channel has no stage.
        read.stage("final", entries)

        prompt = "\n".join(["You remember:", *(f"- {entry.text}" for entry in entries), "", query])
        read.prompt(prompt)
    return prompt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("remember", "search", "prompt"))
    parser.add_argument("query", nargs="?", default="")
    # Fault: the default was raised from 3 in the hope of better answers.
    parser.add_argument("-k", type=int, default=8, help="how many hits to take")
    asked = parser.parse_args()
    # Fault: without the variable, the filter matches nothing, and nothing says so.
    user = os.environ.get("MEMORY_USER", "")
    store = QdrantClient(path=str(HERE / "data/qdrant"))
    if not store.collection_exists("memory"):
        vectors = models.VectorParams(size=384, distance=models.Distance.COSINE)
        store.create_collection("memory", vectors)
    if asked.action == "remember":
        for message in filter(None, map(str.strip, sys.stdin)):
            remember(store, message)
    elif asked.action == "search":
        hits = [entry._asdict() for entry in search(store, asked.query, asked.k, user)]
        print(json.dumps({"records": store.count("memory").count, "hits": hits}))
    else:
        print(build_prompt(store, asked.query, asked.k, user))
    store.close()


if __name__ == "__main__":
    main()
