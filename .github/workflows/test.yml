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
      # The tests make namespaces with the system's own programs too.
      - name: Allow user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Remove the runner's Docker, which conflicts with the engine that the tests install
        run: sudo apt-get remove -qy containerd.io
      # As root, which installs the system programs that some tests need. Ubuntu's own Chromium is a snap.
      - name: Run every test
        run: sudo --set-home env CHROMIUM_PATH=/usr/bin/google-chrome .ci/run

  seatbelt:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Allow user namespaces, and install socat
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0 && sudo apt-get install -qy socat
      - name: Run the contract on macOS's back end
        run: ./scripts/test-seatbelt

  # Each machine is left as it comes: on Ubuntu, with user namespaces forbidden.
  first-run:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install, and answer the question about AppArmor in a terminal
        if: runner.os == 'Linux'
        run: echo y | script --quiet --return --command './holdfast setup sandbox' /dev/null
      - name: Run a command in the sandbox
        run: ./holdfast setup sandbox
      - name: Install the package and run a task
        run: ./scripts/test-package

  # With the real images, on the runner's own engine.
  compose:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Bring it up, and run a command through the broker
        run: |
          touch .env
          docker compose up --detach
          curl --fail --retry 60 --retry-delay 2 --retry-all-errors http://127.0.0.1:8480/health
          docker compose exec -T holdfast holdfast setup sandbox
      - name: Back up, and restore on new volumes
        run: |
          docker compose exec -T holdfast holdfast backup - >holdfast.tar.gz
          docker compose down --volumes
          docker compose run --rm -T holdfast restore - <holdfast.tar.gz
          docker compose up --detach
          curl --fail --retry 60 --retry-delay 2 --retry-all-errors http://127.0.0.1:8480/health
      - if: failure()
        run: docker compose logs
