# The programs that Holdfast runs. The launcher installs them in the user's cache folder, anew whenever this file changes.
channels:
  - conda-forge
dependencies:
  - nodejs=24.16.0
  # Later versions' UI fetches news, which src/temporal/embedded.ts must then switch off.
  - temporalio-cli=1.7.0
  # A new major version cannot open the data of existing homes.
  - postgresql=18.6
  - pgvector=0.8.1
  # What commands find in a sandbox.
  - python=3.11.16
  - pip=26.2.1
  - git=2.56.0
  - curl=8.23.0
  - ripgrep=15.2.0
  # The sandbox itself.
  - sel(linux): bubblewrap=0.11.1
  - sel(linux): passt=2025_06_11.0293c6f
  - sel(linux): util-linux=2.42.2
