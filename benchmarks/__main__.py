"""Runs the chosen sections and writes the results."""

import argparse
import dataclasses
import faulthandler
import json
import os
import platform
import re
import sys
import tempfile
from pathlib import Path

from .compiler import Compiler
from .context import Context, say
from .harness import Harness, run_tool
from .options import parse_options
from .peers import PEER_TITLES, load_peer
from .report import Section, format_section, replace_blocks
from .sections import SECTIONS
from .timing import Failure

_CHART = "performance.png"


def _make_context(options: argparse.Namespace, scratch: Path) -> Context:
    context = Context(
        layers=options.layers,
        contenders=list(options.contenders),
        peers={},
        budget=options.budget,
        build=options.build.resolve(),
        models=options.models,
        scratch=scratch,
        harness=Harness(scratch),
        compiler=Compiler(options.build.resolve(), options.flags, scratch),
    )
    if not {"layers", "l2", "models"} & set(options.sections):
        return context
    for name in filter(PEER_TITLES.__contains__, options.contenders):
        try:
            peer = load_peer(name, context.harness, scratch)
            context.peers[name] = peer
        except (ImportError, OSError, Failure) as error:
            context.warn(f"going on without {PEER_TITLES[name]}: {error}")
            context.contenders.remove(name)
    return context


def _describe_machine(context: Context) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    host = re.search(r"Host CPU: (.*)", run_tool("llc-22", "--version"))
    versions = [f"LLVM {run_tool('llvm-config-22', '--version').strip()}"]
    for name, peer in context.peers.items():
        title = "LiteRT" if name in ("xnnpack", "litert") else PEER_TITLES[name]
        versions.append(f"{title} {peer.version}")
    processor = model[1] if model else platform.machine()
    return (
        f"{processor} ({host[1] if host else 'generic'}), "
        f"{len(os.sched_getaffinity(0))} cores; {', '.join(dict.fromkeys(versions))}."
    )


def _write_results(
    options: argparse.Namespace, context: Context, sections: dict[str, Section]
) -> None:
    machine = _describe_machine(context)
    blocks = {"machine": machine}
    blocks |= {name: format_section(section) for name, section in sections.items()}
    results = {
        "machine": machine,
        "sections": {name: dataclasses.asdict(s) for name, s in sections.items()},
        "warnings": context.warnings,
        "errors": context.errors,
    }
    output: Path = options.output
    (output / "results.json").write_text(json.dumps(results, indent=1) + "\n")
    text = "\n".join(f"## {name}\n\n{block}\n" for name, block in blocks.items())
    (output / "results.md").write_text(text)

    rows = sections["layers"].rows if "layers" in sections else []
    (output / _CHART).unlink(missing_ok=True)
    if compared := [row for row in rows if "Speed-up" in row]:
        from .chart import draw_chart

        draw_chart(compared, machine, output / _CHART)
    say(f"{machine}\nThe results are in {output}")

    if page := options.update_docs:
        if context.errors:
            raise Failure(f"{page} stays as it was, because there were errors")
        page.write_text(replace_blocks(page.read_text(), blocks))
        if compared:
            page.with_name(_CHART).write_bytes((output / _CHART).read_bytes())


def _run(options: argparse.Namespace, scratch: Path) -> int:
    context = _make_context(options, scratch)
    sections = {}
    for name in options.sections:
        say(f"Measuring {name}")
        sections[name] = SECTIONS[name](context)
        print(f"\n## {name}\n\n{format_section(sections[name])}\n", flush=True)
    _write_results(options, context, sections)
    if context.errors:
        say(f"error: {len(context.errors)} measurements failed; see above")
    return 1 if context.errors else 0


def main() -> int:
    options = parse_options()
    faulthandler.enable()
    # An idle OpenMP worker must not spin on while one thread is being timed.
    os.environ.setdefault("KMP_BLOCKTIME", "1")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        with tempfile.TemporaryDirectory(prefix="pool-benchmark-") as temporary:
            scratch = (options.keep or Path(temporary)).resolve()
            for folder in (scratch, options.output):
                folder.mkdir(parents=True, exist_ok=True)
            return _run(options, scratch)
    except (Failure, OSError, ValueError) as error:
        say(f"error: {error}")
        return 1


if __name__ == "__main__":
    sys.exit(main())
