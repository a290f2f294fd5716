import time


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def side_by_side(*works, rounds=3):
    """The quickest time of each piece of work. They take turns, so that they meet the same load."""
    return [min(times) for times in zip(*([timed(work) for work in works] for _ in range(rounds)), strict=True)]
