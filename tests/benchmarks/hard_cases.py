"""Auto's accuracy from 10 to 150 labels when the expert is imperfect."""

from dataclasses import replace

from tests.benchmarks.labeling.runs import curves, parser_for, print_header, print_row
from tests.benchmarks.labeling.tasks import load
from tests.flawed_experts import with_confidence, with_wrong_classes
from workbench.simulation.experts import NOISE_LEVELS, Expert

CASES = {
    "As given": lambda expert, seed: expert,
    "Strong noise": lambda expert, seed: expert.with_relative_noise(NOISE_LEVELS["strong"], seed),
    "Always 100%": lambda expert, seed: Expert.certain(expert.class_count, expert.classes),
    "Over-confident": lambda expert, seed: with_confidence(expert, 3),
    "Under-confident": lambda expert, seed: with_confidence(expert, 0.5),
    "5% wrong classes": lambda expert, seed: with_wrong_classes(expert, 0.05, seed),
}


def accuracy(task, altered, seeds):
    splits = [task.split(seed) for seed in range(seeds)]
    flawed = [
        (replace(pool, expert=altered(pool.expert, seed)), test) for seed, (pool, test) in enumerate(splits)
    ]
    return curves("auto", flawed).mean()


def main():
    options = parser_for(__doc__, ["vehicle", "breast-cancer", "steel"], seeds=6).parse_args()
    tasks = [load(name, options.data) for name in options.tasks]
    print_header("Expert", *options.tasks)
    for case, altered in CASES.items():
        print_row(case, *(accuracy(task, altered, options.seeds) for task in tasks))


if __name__ == "__main__":
    main()
