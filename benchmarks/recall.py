"""Evidence recall@10: `.venv/bin/python -m benchmarks.recall FOLDER [EMBEDDING_MODEL]`.

The folder holds pairs of NAME.messages.jsonl (as for `ivy memory import`) and NAME.questions.jsonl
(`question`, and the ids of its `evidence`). Each conversation is imported into an empty home.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

MODEL = "local/Xenova/all-MiniLM-L6-v2"


def records(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def recalls(messages, model):
    questions = records(messages.with_name(messages.name.replace(".messages.", ".questions.")))
    with tempfile.TemporaryDirectory() as home:
        environment = {name: value for name, value in os.environ.items() if name[:4] != "IVY_"}
        environment |= {"IVY_HOME": home, "IVY_TIMEZONE": "UTC", "IVY_EMBEDDING_MODEL": model}

        def memory(*arguments, lines=()):
            command = [sys.executable, "-m", "bot.cli", "memory", *arguments]
            done = subprocess.run(
                command, input="\n".join(lines), env=environment, capture_output=True, text=True
            )
            if done.returncode or (model != "off" and "keywords alone" in done.stderr):
                sys.exit(done.stderr)
            return done.stdout.splitlines()

        memory("import", str(messages))
        asked = (" ".join(question["question"].split()) for question in questions)
        answers = memory("search", "--json", "--limit", "10", "-", lines=asked)
    found = ({hit["id"] for hit in json.loads(answer)} for answer in answers)
    return [
        len(ids.intersection(question["evidence"])) / len(set(question["evidence"]))
        for question, ids in zip(questions, found, strict=True)
    ]


def main(folder, model=MODEL):
    every = []
    for messages in sorted(Path(folder).glob("*.messages.jsonl")):
        every += (shares := recalls(messages, model))
        print(f"{messages.name:24} {statistics.mean(shares):.3f} over {len(shares)} questions")
    print(f"{'all':24} {statistics.mean(every):.3f} over {len(every)} questions")


if __name__ == "__main__":
    main(*sys.argv[1:])
