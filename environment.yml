# The programs that Holdfast runs. The launcher installs them in the user's cache folder, anew whenever a pin changes.
# A pin with words in brackets is only for machines that all of them fit. `native` is anything but the Docker image.
channels:
  - conda-forge
dependencies:
  - nodejs=24.16.0
  # Later versions' UI fetches news, which src/temporal/embedded.ts must then switch off.
  - temporalio-cli=1.7.0
  # A new major version cannot open the data of existing homes.
  - postgresql=18.6
  - pgvector=0.8.1
  # What commands find in a sandbox. What they installed with pip is lost to another minor version of Python.
  - python=3.11.16
  - pip=26.2.1
  - git=2.56.0
  - curl=8.23.0
  - ripgrep=15.2.0
  # The sandbox itself. conda-forge builds passt for x86-64 alone, so on Arm commands go out through a proxy.
  - bubblewrap=0.11.1 # [native Linux]
  - util-linux=2.42.2 # [native Linux]
  - passt=2025_06_11.0293c6f # [native Linux x86_64]
  # macOS's own lack what the sandbox, the file tools and models' commands use.
  - bash=5.2.37 # [Darwin]
  - coreutils=9.11 # [Darwin]
  - findutils=4.10.0 # [Darwin]
  - grep=3.12 # [Darwin]
  - sed=4.9 # [Darwin]
