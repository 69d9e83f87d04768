# A tag publishes a release. A run by hand builds and checks the same files, and publishes nothing.
name: Release
on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  client:
    runs-on: ubuntu-24.04
    outputs:
      version: ${{ steps.version.outputs.version }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Check the versions
        id: version
        run: |
          version="$(python release/release.py version --tag "$TAG")"
          echo "version=$version" >>"$GITHUB_OUTPUT"
        env:
          TAG: ${{ github.ref_type == 'tag' && github.ref_name || '' }}
      - name: Build the client's wheel
        run: python -m pip wheel --no-deps --wheel-dir dist ./python
      - name: Try it
        run: python release/release.py smoke-test dist/*
      - uses: actions/upload-artifact@v7
        with:
          name: client
          path: dist
          if-no-files-found: error

  engine:
    needs: client
    strategy:
      fail-fast: false
      # Each is built on its own architecture, so that it can be run. The containers have glibc 2.28.
      matrix:
        include:
          - target: x86_64-unknown-linux-gnu
            runner: ubuntu-24.04
            container: quay.io/pypa/manylinux_2_28_x86_64
          - target: aarch64-unknown-linux-gnu
            runner: ubuntu-24.04-arm
            container: quay.io/pypa/manylinux_2_28_aarch64
          - target: x86_64-apple-darwin
            runner: macos-15-intel
          - target: aarch64-apple-darwin
            runner: macos-15
          - target: x86_64-pc-windows-msvc
            runner: windows-2025
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 240
    env:
      TARGET: ${{ matrix.target }}
      # maturin would set this for its build alone, and the C libraries would be compiled twice.
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - if: ${{ !matrix.container }}
        uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Set up the container
        if: matrix.container
        run: |
          curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          printf '%s\n' "$HOME/.cargo/bin" /opt/python/cp311-cp311/bin >>"$GITHUB_PATH"
      - name: Install Rust and maturin
        run: |
          rust="$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)"
          rustup toolchain install "$rust" --profile minimal --target "$TARGET" --no-self-update
          echo "RUSTUP_TOOLCHAIN=$rust" >>"$GITHUB_ENV"
          python -m pip install maturin==1.17.1
      - name: Gather the licences
        run: python release/licences.py "$TARGET"
      - name: Build the archive
        run: |
          cargo build --release --locked --target "$TARGET" -p prlake
          python release/release.py archive "target/$TARGET/release/prlake$SUFFIX" "$TARGET" dist
        env:
          SUFFIX: ${{ runner.os == 'Windows' && '.exe' || '' }}
      - name: Build the wheel
        run: maturin build --release --locked --target "$TARGET" --out dist ${POLICY:+--compatibility "$POLICY"}
        env:
          POLICY: ${{ matrix.container && 'manylinux_2_28' || '' }}
      - name: Try both
        id: try
        run: |
          python release/release.py smoke-test dist/*
          python release/release.py action-inputs "$TARGET" dist >>"$GITHUB_OUTPUT"
      - name: Try the Action
        uses: ./
        with:
          version: ${{ needs.client.outputs.version }}
          checksum: ${{ steps.try.outputs.checksum }}
          download-url: ${{ steps.try.outputs.download-url }}
          fail-on: none
          cache: false
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  publish:
    needs: [client, engine]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      VERSION: ${{ needs.client.outputs.version }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Write the checksums and the notes
        run: |
          checksum="$(python3 release/release.py checksums dist)"
          tee notes.md >>"$GITHUB_STEP_SUMMARY" <<NOTES
          [Installing]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/v$VERSION/docs/install.md) says which file to take. In GitHub Actions:

          \`\`\`yaml
          - uses: $GITHUB_REPOSITORY@$GITHUB_SHA # v$VERSION
            with:
              version: $VERSION
              checksum: $checksum
          \`\`\`
          NOTES
      - name: Publish
        if: github.event_name == 'push'
        run: |
          flags=(--verify-tag --title "prlake $VERSION" --notes-file notes.md)
          [[ $VERSION != *-* ]] || flags+=(--prerelease)
          gh release create "v$VERSION" dist/* "${flags[@]}"
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
