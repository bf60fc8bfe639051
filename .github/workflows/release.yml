# Publishes a release for a tag such as v0.1.0, which has to be the version in CMakeLists.txt.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: debian:12
      options: --privileged  # The tests make namespaces and mounts.
    steps:
      # The archive takes its libraries from this system, so they get their security updates first.
      - name: Update the system
        run: |
          sed -i 's/^Types: deb$/Types: deb deb-src/' /etc/apt/sources.list.d/debian.sources
          apt-get update
          apt-get --yes upgrade
          apt-get --yes install ca-certificates git
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: |
          git config --global --add safe.directory "$PWD"
          scripts/package
          test "$(build/release/tgrun --version)" = "tgrun ${GITHUB_REF_NAME#v}"
      - name: Test the packages
        run: tests/package/run
      # The GPL and the LGPL ask for the source of what the archive and the wheel carry.
      - name: Add the third-party sources
        run: |
          mkdir build/sources
          cd build/sources
          cat ../release/portable/*/share/doc/tgrun/third-party/debian-sources.txt | xargs apt-get source --download-only
          tar -cf "../dist/tgrun-${GITHUB_REF_NAME#v}-third-party-sources.tar" -- *
          cd ../dist
          sha256sum tgrun* >SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: build/dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: dist
      - name: Publish
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum --check SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- tgrun* SHA256SUMS
