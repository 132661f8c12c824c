"""An embedder that runs a sentence model on the CPU. It needs onnxruntime and tokenizers, and a folder with the files
tokenizer.json and onnx/model.onnx of Xenova/all-MiniLM-L6-v2. In the home folder's .env:

    EMBEDDING_COMMAND=python3 /path/to/minilm-embedder.py /path/to/folder
"""

import json
import sys

import numpy
import onnxruntime
from tokenizers import Tokenizer

folder = sys.argv[1]
tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
tokenizer.enable_truncation(256)
tokenizer.enable_padding()
model = onnxruntime.InferenceSession(f"{folder}/onnx/model.onnx")

encoded = tokenizer.encode_batch(json.loads(sys.stdin.buffer.readline())["texts"])
ids = numpy.array([text.ids for text in encoded])
mask = numpy.array([text.attention_mask for text in encoded])
tokens = model.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": numpy.zeros_like(ids)})[0]

# A text's vector is the sum of its tokens'. Holdfast scales it.
print(json.dumps({"embeddings": (tokens * mask[..., None]).sum(axis=1).tolist()}))
