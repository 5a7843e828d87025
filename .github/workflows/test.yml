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

defaults:
  run:
    shell: bash

jobs:
  linux:
    name: Linux, everything
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      # The tests install code-server and Redis with it. The runner has Chrome and PostgreSQL.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
      - run: npm run package
      - uses: actions/upload-artifact@v4
        with:
          name: vsix
          path: "*.vsix"
          if-no-files-found: error
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: screenshots-of-failures
          path: .cache/screenshots
          include-hidden-files: true
          if-no-files-found: ignore

  older-editor:
    name: Linux, the host suite on an older VS Code
    runs-on: ubuntu-24.04
    timeout-minutes: 25
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: CHECKPOINT_CODE_SERVER=4.109.2 npm test -- host

  # docs/internals/development.md says what these two leave out, and why.
  others:
    name: ${{ matrix.name }}, the tests that need no Linux
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: macOS
            os: macos-15
            unit: >-
              test/docs test/editor test/engine test/faults test/format test/fuzz test/history test/langgraph
              test/library test/model test/package test/platforms test/store/delta.test.ts test/travel
              test/webview test/workflow
            host: test/host
          - name: Windows
            os: windows-2025
            unit: >-
              test/docs test/history test/store/delta.test.ts test/webview
              test/workflow/channels.test.ts test/workflow/commands.test.ts
            host: test/host/keybindings.test.ts
    steps:
      # Prettier and the tests expect the line endings that were committed.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - name: Keep the paths of sockets short
        if: runner.os == 'macOS'
        run: echo TMPDIR=/tmp >> "$GITHUB_ENV"
      - run: npm ci
      - name: Save, restore and undo on this platform's disk
        env:
          CHECKPOINT_HOME: ${{ runner.temp }}/checkpoint-home
        run: |
          mkdir "$RUNNER_TEMP/project" && cd "$RUNNER_TEMP/project"
          checkpoint() { node "$GITHUB_WORKSPACE/dist/cli.js" --yes "$@"; }
          echo works > notes.md
          checkpoint save first
          echo broken > notes.md
          checkpoint restore first
          grep -x works notes.md
          checkpoint undo
          grep -x broken notes.md
          checkpoint verify
      - run: npm test -- checks
        if: ${{ !cancelled() }}
      - run: npm test -- ${{ matrix.unit }}
        if: ${{ !cancelled() }}
      - name: The host suite, in desktop VS Code where there is no code-server
        if: ${{ !cancelled() }}
        run: npm test -- ${{ matrix.host }}
      - run: npm run package
        if: ${{ !cancelled() }}
