"""How many records there are and how many works, in numbers and in words."""

from workbench.core.errors import WorkbenchError
from workbench.core.results import RecordCounts
from workbench.items.duplicates.works import fields_of, record_keys
from workbench.project.state import ProjectState


def record_counts(state: ProjectState, batch: int | None = None) -> RecordCounts:
    """Of one batch, or of all. A record that repeats an earlier batch's is removed from its own."""
    pool, works = state.pool, state.works
    if batch not in (None, *range(1, pool.spec.batch_count + 1)):
        raise WorkbenchError(f"There is no batch {batch!r}. The project has {pool.spec.batch_count}.")
    rows = range(len(pool))[pool.rows_of(batch) if batch else slice(None)]
    sources = zip(pool.spec.source_names, pool.spec.sources, pool.datasets, strict=True)
    identified = {
        name: len(data) + each.repeats for name, each, data in sources if batch in (None, each.batch)
    }
    found = {key: keys[0] for keys in works.joins.found for key in keys}
    keys, by_hand = pool.derived(record_keys) if works.records else [], 0
    for work in works.records.values():  # each part that the matcher found, but the first, was joined by hand
        firsts = {found.get(keys[row], keys[row]): row for row in reversed(work)}
        by_hand += sum(row in rows for row in firsts.values() if row != work[0])
    left = len(rows) - sum(row in rows for row in works.copies.tolist())
    doubtful = sum(pair[1] in rows for pair in works.doubtful)
    compared = tuple(field.replace("doi", "DOI") for field in fields_of(pool) if field != "last page")
    return RecordCounts(identified, sum(identified.values()) - left, by_hand, doubtful, compared)


def duplicates_notice(state: ProjectState) -> str:
    """Empty if nothing is joined or doubtful."""
    removed, waiting = len(state.works.copies), len(state.works.doubtful)
    joined = f"{removed:,} duplicate records were" if removed > 1 else "1 duplicate record was"
    pairs = f"{waiting:,} doubtful pairs wait" if waiting > 1 else "1 doubtful pair waits"
    sentences = {
        f"{joined} joined, so that each work is asked about once.": removed,
        f"{pairs} for your decision.": waiting,
    }
    return " ".join(sentence for sentence, count in sentences.items() if count)
