"""Pawl's harness beside its peers', with a scripted model. Linux only. Usage: python bench/peers.py [RUNS]"""

import sys
from itertools import pairwise
from statistics import mean, median

from agents import AGENTS, Trial, prepare, print_table
from pawl.testing.prompt import plain, read_prompt

STEPS, EDGE = 200, 20
FLOOD = "yes 'a line of output' | head -c 200000000"


def extends(earlier, later):
    before, after = ([(part.section, plain(part.block)) for part in read_prompt(each)] for each in (earlier, later))
    return before == after[: len(before)]


def long_session(agent):
    cpu, memory = {}, []

    def script(trial, number):
        if number in (0, STEPS):
            cpu[number] = trial.cpu()
            memory.append(trial.memory())
        return trial.bash(f"echo {number}") if number < STEPS else None

    with Trial(agent, script) as trial:
        trial.run()
        model = trial.model
    steps = [arrived - answered for answered, arrived in zip(model.answered[:STEPS], model.arrived[1:], strict=False)]
    assert len(steps) == STEPS and not model.violations, (agent, len(steps), model.violations)
    return {
        "Time per step, ms": mean(steps) * 1000,
        "CPU per step, children included, ms": (cpu[STEPS] - cpu[0]) / STEPS * 1000,
        "Last 20 steps against the first 20": median(steps[-EDGE:]) / median(steps[:EDGE]),
        "Peak memory, MiB": max(memory[-1]),
        "The same, with its helper processes": sum(memory[-1]),
        "Start to first request, s": model.arrived[0] - trial.started,
        "First request, kB": model.sizes[0] / 1000,
        "Requests whose earlier part is unchanged, %": 100 * mean(extends(*pair) for pair in pairwise(model.requests)),
    }


def flood(agent):
    memory = []
    with Trial(agent, lambda trial, number: memory.append(trial.memory()) if number else trial.bash(FLOOD)) as trial:
        trial.run()
    return {"Peak memory with 200 MB of output, MiB": max(memory[0])}


if __name__ == "__main__":
    prepare()
    runs = [[long_session(agent) | flood(agent) for agent in AGENTS] for _ in range(int((sys.argv[1:] or [3])[0]))]
    columns = list(zip(*runs, strict=True))
    print_table({row: [f"{median(run[row] for run in column):.3g}" for column in columns] for row in runs[0][0]})
