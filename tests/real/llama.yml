# What `npm run test:real` adds to the toolchain: the server, and what convert-llama.py needs.
channels:
  - conda-forge
dependencies:
  - llama.cpp=9222=cpu*
  - python=3.11
  - gguf=0.17.1
  - huggingface_hub
