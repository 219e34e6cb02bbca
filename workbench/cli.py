"""The ``workbench`` command: starts the app, hands out lessons or homework, or exports a page."""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from workbench._common.version import VERSION
from workbench._hosting.access import (
    DEFAULT_PORT,
    LOOPBACK,
    SHARED_IDLE_MINUTES,
    SPARE_KERNELS,
    Access,
)

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    # On Windows a redirected stream is cp1252, which cannot hold every folder's name.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    options = _parser().parse_args(argv)
    try:
        options.run(options)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (ValueError, OSError) as error:
        print(f"workbench: {error}", file=sys.stderr)
        return 1
    return 0


# Each action imports what it needs, so that --help and --version answer at once.


def _app(options: argparse.Namespace) -> None:
    access = Access.choose(options.host, options.token, options.idle_minutes)
    from workbench._hosting.server import serve

    serve(
        access,
        options.port,
        options.browser,
        options.base_url,
        options.spare_kernels,
        options.max_kernels,
    )


def _lessons(options: argparse.Namespace) -> None:
    if options.host != LOOPBACK:
        raise ValueError("--host is for the app. The lessons' JupyterLab serves this machine only.")
    from workbench._hosting.lessons import hand_out

    hand_out(options.folder, options.port, options.browser, options.max_kernels)


def _homework(options: argparse.Namespace) -> None:
    from workbench.homework.course_folder import lay_out

    print(lay_out(options.folder))


def _export(options: argparse.Namespace) -> None:
    from workbench._publishing.exporting import export

    print(f"Wrote {export(options.notebook, options.output, options.code)}.")


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 65535):
        raise argparse.ArgumentTypeError(f"a port is a number from 0 to 65535, not {text!r}")
    return int(text)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"give a whole number, 0 or more, not {text!r}")
    return int(text)


def _limit(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"give a whole number, 1 or more, not {text!r}")
    return int(text)


def _base_url(text: str) -> str:
    parts = [part for part in text.split("/") if part]
    if not all(re.fullmatch(r"\w[\w.-]*", part, re.ASCII) for part in parts):
        raise argparse.ArgumentTypeError(f"give a path such as /workbench/, not {text!r}")
    return "/".join(["", *parts, ""])


def _add_shared_options(parser: argparse.ArgumentParser) -> None:
    # With no defaults of their own, they count whether given before or after "lessons".
    parser.add_argument(
        "--port",
        type=_port,
        default=argparse.SUPPRESS,
        metavar="N",
        help=f"the port, or 0 for any (default: the first free one from {DEFAULT_PORT})",
    )
    parser.add_argument(
        "--no-browser",
        dest="browser",
        action="store_false",
        default=argparse.SUPPRESS,
        help="print the URL without opening it",
    )
    parser.add_argument(
        "--max-kernels",
        type=_limit,
        default=argparse.SUPPRESS,
        metavar="N",
        help="the most tabs or notebooks that may run at once "
        "(default: $WORKBENCH_MAX_KERNELS, or as many as fit in memory)",
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="workbench",
        description="Open the labs on observable operator models and linear dynamical systems.",
    )
    parser.set_defaults(run=_app, port=None, browser=True)
    parser.add_argument("--version", action="version", version=f"workbench {VERSION}")
    _add_shared_options(parser)
    parser.set_defaults(max_kernels=os.environ.get("WORKBENCH_MAX_KERNELS") or None)
    parser.add_argument(
        "--host",
        default=LOOPBACK,
        metavar="ADDRESS",
        help="where to listen; any address but loopback requires a token (default: %(default)s)",
    )
    parser.add_argument(
        "--token",
        default=os.environ.get("WORKBENCH_TOKEN"),
        help="what visitors must present (default: $WORKBENCH_TOKEN, or a new one if required)",
    )
    parser.add_argument(
        "--idle-minutes",
        type=float,
        metavar="M",
        help="end a visitor's session after this long unused, even if the tab is open "
        f"(default: {SHARED_IDLE_MINUTES} with a token, otherwise never)",
    )
    parser.add_argument(
        "--base-url",
        type=_base_url,
        default="/",
        metavar="PATH",
        help="the path under which a proxy offers the app (default: %(default)s)",
    )
    parser.add_argument(
        "--spare-kernels",
        type=_count,
        default=os.environ.get("WORKBENCH_SPARE_KERNELS", SPARE_KERNELS),
        metavar="N",
        help="kernels to keep ready, so that labs open at once "
        f"(default: $WORKBENCH_SPARE_KERNELS, or {SPARE_KERNELS})",
    )
    commands = parser.add_subparsers(title="commands")
    lessons = commands.add_parser(
        "lessons",
        help="copy the lessons to a folder and open JupyterLab there",
        description="Copy the notebooks to DIR, overwriting nothing, and open JupyterLab there.",
    )
    lessons.set_defaults(run=_lessons)
    lessons.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path("workbench-lessons"),
        metavar="DIR",
        help="default: %(default)s",
    )
    _add_shared_options(lessons)
    homework = commands.add_parser(
        "homework",
        help="lay out a course folder, with four weeks' assignments for nbgrader",
        description="Write the assignments, nbgrader's settings and a secret seed to DIR, "
        "overwriting nothing.",
    )
    homework.set_defaults(run=_homework)
    homework.add_argument("folder", type=Path, metavar="DIR")
    export = commands.add_parser(
        "export",
        help="turn a notebook into one web page, with its labs as recordings",
        description="Run NOTEBOOK, and write it as one HTML file that needs no Python or network.",
    )
    export.set_defaults(run=_export)
    export.add_argument("notebook", type=Path, metavar="NOTEBOOK")
    export.add_argument(
        "--output", type=Path, metavar="FILE", help="default: the notebook's name, with .html"
    )
    export.add_argument(
        "--no-code",
        dest="code",
        action="store_false",
        help="leave out the code, but for the cells tagged show-code",
    )
    return parser
