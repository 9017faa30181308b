"""Fair shares of a budget."""

import heapq
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def share_fairly(
    queues: Sequence[Sequence[T]], cost: Callable[[T], int], take: Callable[[T], int]
) -> None:
    """Offer every item to `take`, which returns what it spent on it: 0 if it refused.

    The next offer comes from the queue that would then have spent the least. So no queue passes
    an equal share while another still has an item within it, and what one leaves goes to the rest.
    """
    offers = [(cost(queue[0]), index, 0, 0) for index, queue in enumerate(queues) if queue]
    heapq.heapify(offers)
    while offers:
        _, index, place, spent = heapq.heappop(offers)
        queue = queues[index]
        spent += take(queue[place])
        if place + 1 < len(queue):
            heapq.heappush(offers, (spent + cost(queue[place + 1]), index, place + 1, spent))
