# What `npm run test:docker` adds to the toolchain.
channels:
  - conda-forge
dependencies:
  - docker-compose=5.5.1
