"""What every section of the benchmark works with."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .compiler import Compiler, Job
from .harness import Harness, NativeRunner
from .layers import Layer
from .peers import Peer
from .report import Row
from .timing import Failure, Runner
from .workload import Workload


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def check(runner: Runner, work: Workload, is_peer: bool = False) -> None:
    work.spoil_outputs()
    if mismatch := work.find_mismatch(runner.run(), is_peer):
        raise Failure(mismatch)


@dataclass
class Context:
    layers: list[Layer]
    contenders: list[str]
    peers: dict[str, Peer]
    budget: float
    build: Path
    models: Path | None
    scratch: Path
    harness: Harness
    compiler: Compiler
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        say(f"warning: {message}")
        self.warnings.append(message)

    def fail(self, message: str) -> None:
        say(f"error: {message}")
        self.errors.append(message)

    def compiled(self, job: Job, work: Workload) -> NativeRunner:
        """Returns the job's kernel, once it has given the right results."""
        runner = self.harness.bind([self.compiler.get(job).call(work)], work.outputs)
        check(runner, work)
        return runner

    def compiled_all(
        self, jobs: Mapping[str, Job], work: Workload
    ) -> dict[str, list[NativeRunner]]:
        return {name: [self.compiled(job, work)] for name, job in jobs.items()}

    def peer_runners(self, name: str, work: Workload) -> list[Runner]:
        """Returns the peer's ways to compute the layer that give the right results."""
        runners = []
        for runner in self.peers[name].prepare(work):
            try:
                check(runner, work, is_peer=True)
                runners.append(runner)
            except Failure as failure:
                self.warn(f"{work.layer.name}: leaving out a way of {name}: {failure}")
        return runners

    def tabulate(
        self,
        layers: Sequence[Layer],
        measure: Callable[[Layer], Row],
        jobs: Callable[[Layer], Mapping[str, Job]] = lambda _: {},
    ) -> list[Row]:
        """Returns a row for each layer. One that fails does not stop the others.

        The `jobs` of all layers are compiled first.
        """
        self.compiler.prefetch(job for layer in layers for job in jobs(layer).values())
        rows = []
        for layer in layers:
            say(f"  {layer.name}")
            try:
                rows.append({"Layer": layer.name, **measure(layer)})
            except Failure as failure:
                self.fail(f"{layer.name} ({layer.describe()}): {failure}")
        return rows
