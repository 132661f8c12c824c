# What the test of a voice note adds to the toolchain: the server, and what convert-whisper.py needs.
channels:
  - conda-forge
dependencies:
  - whisper.cpp=1.8.3
  - python=3.11
  - numpy
  - safetensors
  - huggingface_hub
