# Publishes the site on GitHub Pages. In the repository's settings, Pages must use GitHub Actions.
name: Site

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages
  cancel-in-progress: false

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      OMP_NUM_THREADS: "1"
      OPENBLAS_NUM_THREADS: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # The build itself tells which of the kept runs are out of date.
      - uses: actions/cache@v4
        with:
          path: build/runs
          key: runs-${{ hashFiles('workbench/**', 'notebooks/*.ipynb', 'docs/site/runs.py') }}
          restore-keys: runs-
      - run: pip install -e ".[site]"
      - run: python -m docs.site --repository "$GITHUB_REPOSITORY" --ref "$GITHUB_SHA"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: build/site

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
