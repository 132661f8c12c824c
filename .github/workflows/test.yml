name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Allow the user namespaces that the sandbox needs
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Remove the runner's Docker, which conflicts with the engine that the tests install
        run: sudo apt-get remove -qy containerd.io
      # As root, which installs the system programs that some tests need. Ubuntu's own Chromium is a snap.
      - name: Run every test
        run: sudo --set-home env CHROMIUM_PATH=/usr/bin/google-chrome .ci/run

  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Allow the user namespaces that the sandbox needs
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the package and run a task
        run: ./scripts/test-package
