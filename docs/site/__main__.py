"""Build the site: the labs' recordings, the lessons, the manual and the reference."""

import argparse
import re
import shutil
import sys
from pathlib import Path

from sphinx.cmd.build import build_main

from docs.site.live import Live
from docs.site.manual import ROOT
from docs.site.pages import Pages
from docs.site.runs import Runs

BUILD = ROOT / "build"


def _repository(text: str) -> str:
    if not re.fullmatch(r"[\w-]+/[\w.-]+", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"give a name on GitHub as OWNER/REPO, not {text!r}")
    return text


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m docs.site", description=__doc__)
    parser.add_argument(
        "--repository",
        type=_repository,
        metavar="OWNER/REPO",
        help="the repository on GitHub that “Run it live” opens on Binder",
    )
    parser.add_argument(
        "--ref", default="HEAD", help="its branch, tag or commit (default: %(default)s)"
    )
    parser.add_argument(
        "--reuse",
        action="store_true",
        help="keep earlier recordings and outputs, even if their source has changed",
    )
    options = parser.parse_args()

    pages, site = BUILD / "pages", BUILD / "site"
    shutil.rmtree(pages, ignore_errors=True)
    runs = Runs(BUILD / "runs", options.reuse)
    try:
        Pages(pages, runs, Live(options.repository, options.ref)).write()
    except ValueError as error:
        sys.exit(f"The site was not built. {error}")
    shutil.rmtree(site, ignore_errors=True)
    folders = ["--conf-dir", Path(__file__).parents[1], "--doctree-dir", pages / "_trees"]
    failed = build_main(["--fail-on-warning", "--quiet", *map(str, [*folders, pages, site])])
    print("The site has faults: see above." if failed else f"The site is in {site}")
    return failed


if __name__ == "__main__":
    sys.exit(main())
