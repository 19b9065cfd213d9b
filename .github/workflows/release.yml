# For a tag, builds each platform's binary, wheel and npm packages, and keeps them as artifacts. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  build:
    needs: test
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { platform: linux-arm64, os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { platform: darwin-x64, os: macos-15-intel, target: x86_64-apple-darwin }
          - { platform: darwin-arm64, os: macos-15, target: aarch64-apple-darwin }
          - { platform: win32-x64, os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      # On Linux this builds in a container with an old glibc, so that the binary starts on older systems too.
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: stable
          manylinux: "2_28"
          args: --release --out wheels

      - name: Pack the wheel's binary for npm
        run: |
          mkdir dist
          cp wheels/*.whl LICENSE-* dist
          python -m zipfile --extract wheels/*.whl unpacked
          binary=$(echo unpacked/*.data/scripts/agentconv*)
          chmod +x "$binary"
          node npm/pack.mjs "$binary" --platform "$PLATFORM"
          # An artifact does not keep a file's mode, and an archive does.
          tar -czf "dist/agentconv-$PLATFORM.tar.gz" -C "${binary%/*}" "${binary##*/}"

      - name: Install and run the wheel and the npm packages
        run: |
          mkdir -p trial/.git trial/.claude
          cp -R examples/claude/review trial/.claude/agents
          cd trial
          echo '{}' > package.json
          npm install --no-save --offline ../dist/agentconv-*.tgz
          node_modules/.bin/agentconv migrate --to qwen --scope project
          test -f .qwen/agents/reviewer.md
          pip install --no-index ../dist/agentconv-*.whl
          test "$(agentconv --version)" = "agentconv ${GITHUB_REF_NAME#v}"

      - uses: actions/upload-artifact@v4
        with:
          name: agentconv-${{ matrix.platform }}
          path: dist
          if-no-files-found: error
