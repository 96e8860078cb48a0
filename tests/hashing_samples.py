"""Traces for the hashing tests: paths through one made-up program, with a few frames of their own."""

import random


def crashes(count, seed):
    program = random.Random(0)
    names = [f"app.part{n % 17}.Class{n % 61}.method{n}" for n in range(300)]
    callees = {name: program.sample(names, 2) for name in names}
    rng, traces = random.Random(seed), []
    for number in range(count):
        trace = [rng.choice(names[:3])]
        for _ in range(rng.randint(6, 16)):
            trace.append(callees[trace[-1]][rng.random() < 0.2])
        trace.insert(rng.randrange(len(trace)), f"app.new{seed}.Only.once{number}")
        traces.append(trace[::-1])
    return traces


def shared_classes(query, stored):
    """A user's measure that is not symmetric, and gives unrelated traces 0.5."""
    ours, theirs = ({name.rpartition(".")[0] for name in trace} for trace in (query, stored))
    return 0.5 + 0.5 * len(ours & theirs) / len(ours)
