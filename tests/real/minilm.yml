# What the test of search by meaning adds to the toolchain: what examples/minilm-embedder.py and the download need.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - onnxruntime=*=*cpu*
  - tokenizers
  - huggingface_hub
