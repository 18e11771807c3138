"""The `peakmix` command. Each subcommand imports what it needs only when it runs."""

import argparse
import os
import re
import signal
import sys
import threading
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from peakmix import __version__

if TYPE_CHECKING:
    from models_store.database import Engine
    from models_store.settings import Settings

_FLAGS = ("k", "min_share", "view", "start_from", "use", "ignore", "outcome", "guide", "row_weight")


def main() -> None:
    """Run a subcommand. A fault that the user can mend ends as one line, with no trace."""
    arguments = _parser().parse_args()
    from pydantic import ValidationError

    from peakmix.errors import PeakmixError, invalid

    try:
        arguments.run(arguments)
    except ValidationError as error:
        sys.exit(f"peakmix: bad setting: {invalid('invalid_settings', error.errors())}")
    except BrokenPipeError:
        os._exit(0)
    except (PeakmixError, OSError) as error:
        sys.exit(f"peakmix: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="peakmix", description="Find the groups in your data.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    stored = argparse.ArgumentParser(add_help=False)
    stored.add_argument(
        "--data-dir", type=Path, help="default: PEAKMIX_DATA_DIR, or ./peakmix-data"
    )

    for name, text in (
        ("serve", "run the API with one worker; needs no other program"),
        ("api", "run the API alone; it always needs a key"),
    ):
        api = commands.add_parser(name, help=text, parents=[stored])
        api.add_argument(
            "--host", default="127.0.0.1", help="any but a loopback address needs an API key"
        )
        api.add_argument("--port", type=int, default=8000)
        api.set_defaults(run=_api, with_worker=name == "serve")

    worker = commands.add_parser("worker", help="run a worker alone", parents=[stored])
    worker.add_argument("--until-stdin-closes", action="store_true", help=argparse.SUPPRESS)
    worker.add_argument(
        "--check", action="store_true", help="only test that one on this host is alive"
    )
    worker.set_defaults(run=_worker)

    keys = commands.add_parser("keys", help="create, list and revoke API keys")
    keys.set_defaults(run=_keys)
    actions = keys.add_subparsers(required=True, dest="action")
    create = actions.add_parser("create", help="print a new key, once", parents=[stored])
    create.add_argument("--workspace", default="default")
    actions.add_parser("list", parents=[stored])
    actions.add_parser("revoke", parents=[stored]).add_argument("id", help="as `list` shows it")

    hooks = commands.add_parser("webhooks", help="set, list and remove each workspace's webhook")
    hooks.set_defaults(run=_webhooks)
    actions = hooks.add_subparsers(required=True, dest="action")
    put = actions.add_parser(
        "set", help="post its events to a URL; prints the secret", parents=[stored]
    )
    put.add_argument("url")
    put.add_argument("--secret", help="whsec_ and base64, or - to read it; default: a new one")
    for action in (put, actions.add_parser("remove", parents=[stored])):
        action.add_argument("--workspace", default="default")
    actions.add_parser("list", parents=[stored])

    fit = commands.add_parser("fit", help="cluster a file, with no server")
    fit.add_argument("file", type=Path)
    fit.add_argument("--options", metavar="JSON", help="the same as for POST /jobs")
    fit.add_argument("-k", "--k", type=_count, help="the number of clusters, or a range: 4-7")
    fit.add_argument("--min-share", type=float, metavar="SHARE", help="of any cluster, as in 0.05")
    fit.add_argument("--start-from", metavar="MODEL", help="a saved model, whose clusters continue")
    fit.add_argument("--use", action="append", metavar="COLUMN", help="may be repeated")
    fit.add_argument("--view", type=int, help="which of the table's groupings to publish")
    fit.add_argument("--ignore", action="append", metavar="COLUMN", help="may be repeated")
    fit.add_argument("--outcome", metavar="COLUMN")
    fit.add_argument(
        "--guide",
        action="store_true",
        default=None,
        help="seek clusters that differ in the outcome",
    )
    fit.add_argument("--row-weight", metavar="COLUMN")
    fit.add_argument(
        "--group-by", metavar="KEY", help="roll the lines up into one row for each key"
    )
    fit.add_argument("--date", metavar="COLUMN", help="with --group-by, for recency and tenure")
    fit.add_argument(
        "--model", "-o", type=Path, metavar="PATH", help="default: FILE's stem with .peakmix, here"
    )
    fit.add_argument(
        "--labels", type=Path, metavar="PATH", help="write the labels as .csv or .parquet"
    )
    fit.set_defaults(run=_fit)

    assign = commands.add_parser("assign", help="score a file with a saved model, with no server")
    assign.add_argument("model", type=Path)
    assign.add_argument("file", type=Path)
    assign.add_argument(
        "--options", metavar="JSON", help='a batch\'s: {"table": {...}, "optional": [...]}'
    )
    assign.add_argument(
        "--labels", "-o", type=Path, metavar="PATH", help=".csv or .parquet; default: CSV on stdout"
    )
    assign.set_defaults(run=_assign)

    compare = commands.add_parser("compare", help="see where one model's clusters go in another")
    for name in ("old", "new", "file"):
        compare.add_argument(name, type=Path)
    compare.set_defaults(run=_compare)

    for labelling in (fit, assign):
        labelling.add_argument(
            "--include", choices=["identifiers", "all"], default="identifiers",
            help="which of FILE's columns come with the labels",
        )  # fmt: skip
    _add_exports(commands)
    return parser


def _add_exports(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    saved = argparse.ArgumentParser(add_help=False)
    saved.add_argument("model", type=Path)
    saved.add_argument(
        "--data", type=Path, metavar="FILE", help="work it out anew, from the rows of this table"
    )
    sql = commands.add_parser("sql", help="print a query that labels a table", parents=[saved])
    sql.add_argument(
        "--dialect", required=True, help="sqlite, postgres, duckdb, bigquery or snowflake"
    )
    sql.add_argument("--table", required=True, help="as name or schema.name")
    sql.set_defaults(run=lambda a: _offline().print_sql(a.model, a.data, a.dialect, a.table))

    rules = commands.add_parser("rules", help="print a few rules for each cluster", parents=[saved])
    rules.add_argument("--json", action="store_true", help="as the API gives them")
    rules.set_defaults(run=lambda a: _offline().print_rules(a.model, a.data, a.json))

    report = commands.add_parser("report", help="write a report to hand out", parents=[saved])
    report.add_argument(
        "--output", "-o", type=Path, metavar="PATH",
        help=".html or .xlsx; default: MODEL's stem with .html, here",
    )  # fmt: skip
    report.set_defaults(run=lambda a: _offline().write_report(a.model, a.data, a.output))

    simplify = commands.add_parser("simplify", help="make a model whose SQL gives just its labels")
    simplify.add_argument("model", type=Path)
    simplify.add_argument("file", type=Path, help="the table to profile it on")
    simplify.add_argument(
        "--output", "-o", type=Path, metavar="PATH",
        help="default: MODEL's stem with -simple.peakmix, here",
    )  # fmt: skip
    simplify.set_defaults(run=lambda a: _offline().simplify_file(a.model, a.file, a.output))


def _offline() -> ModuleType:
    import_module("app.startup").start_lean()
    return import_module("app.offline")


def _count(text: str) -> int | list[int]:
    if not (found := re.fullmatch(r"\[?(\d+)(?:(?:-|\.\.|:|, ?)(\d+))?\]?", text)):
        raise argparse.ArgumentTypeError("give a whole number, or a range such as 4-7")
    return [int(found[1]), int(found[2])] if found[2] else int(found[1])


def _settings(arguments: argparse.Namespace) -> "Settings":
    from models_store.settings import Settings
    from worker import logs

    logs.configure()
    return Settings(data_dir=arguments.data_dir) if arguments.data_dir else Settings()


def _api(arguments: argparse.Namespace) -> None:
    from app.serve import run_api

    run_api(_settings(arguments), arguments.host, arguments.port, arguments.with_worker)


def _worker(arguments: argparse.Namespace) -> None:
    bell = threading.Event()

    def follow_stdin() -> None:
        while os.read(0, 1024):
            bell.set()
        os.kill(os.getpid(), signal.SIGTERM)

    if arguments.check:
        from worker.identity import is_alive_here

        sys.exit(
            0 if is_alive_here(_settings(arguments)) else "peakmix: no worker on this host is alive"
        )
    if arguments.until_stdin_closes:
        threading.Thread(target=follow_stdin, daemon=True).start()
    from worker.main import run_worker

    run_worker(_settings(arguments), bell)


def _database(arguments: argparse.Namespace) -> "Engine":
    """That of a service. A new one, made in the wrong folder, would seem to work and do nothing."""
    from models_store.database import connect, migrate, sqlite_file
    from peakmix.errors import PeakmixError

    if (file := sqlite_file(settings := _settings(arguments))) and not file.exists():
        message = (
            f"No service has its data in {file.parent}. Give --data-dir or PEAKMIX_DATABASE_URL "
            "as the service has them; or, if it has never run, start it once."
        )
        raise PeakmixError("no_data_folder", message)
    migrate(engine := connect(settings))
    return engine


def _webhooks(arguments: argparse.Namespace) -> None:
    from models_store.webhooks import Webhooks

    hooks = Webhooks(_database(arguments))
    if arguments.action == "set":
        secret = sys.stdin.readline().strip() if arguments.secret == "-" else arguments.secret
        print(hooks.put(arguments.workspace, arguments.url, secret).secret)
    elif arguments.action == "remove":
        hooks.remove(arguments.workspace)
    else:
        for hook in hooks.all():
            print(hook.workspace, hook.url, sep="\t")


def _keys(arguments: argparse.Namespace) -> None:
    from models_store.keys import Keys

    keys = Keys(_database(arguments))
    if arguments.action == "create":
        print(keys.create(arguments.workspace))
    elif arguments.action == "revoke":
        keys.revoke(arguments.id)
    else:
        for key in keys.all():
            made = datetime.fromtimestamp(key.created_at, UTC).date()
            print(key.id, key.workspace, made, "revoked" if key.revoked_at else "active", sep="\t")


def _fit(arguments: argparse.Namespace) -> None:
    flags = {name: value for name in _FLAGS if (value := getattr(arguments, name)) is not None}
    if arguments.group_by or arguments.date:
        flags["group_by"] = {"key": arguments.group_by, "date": arguments.date}
    _offline().fit_file(
        arguments.file,
        arguments.options,
        flags,
        arguments.model,
        arguments.labels,
        arguments.include,
    )


def _assign(arguments: argparse.Namespace) -> None:
    _offline().assign_file(
        arguments.model, arguments.file, arguments.options, arguments.labels, arguments.include
    )


def _compare(arguments: argparse.Namespace) -> None:
    _offline().compare_files(arguments.old, arguments.new, arguments.file)
