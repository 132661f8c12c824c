"""Usage: convert-minilm.py REPOSITORY DOWNLOADS OUTPUT

The model is published in the format that it is run in, so this only fetches its two files.
"""

import sys

from huggingface_hub import hf_hub_download

repository, _, output = sys.argv[1:]
for name in ("tokenizer.json", "onnx/model.onnx"):
    hf_hub_download(repository, name, local_dir=output)
