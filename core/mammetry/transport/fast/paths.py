"""The least cost of moving a given mass, by successive shortest paths."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from mammetry.transport.ground import Floats


class Market(NamedTuple):
    """Room for one transportation problem. Its first rows are suppliers, and its first columns consumers."""

    supply: Floats
    demand: Floats
    costs: Floats
    flow: Floats
    price: Floats
    """The marginal cost of one more unit at each consumer."""
    nearest: NDArray[np.intp]
    """Each consumer's nearest supplier with mass to spare."""
    label: Floats
    settled: Floats
    via: NDArray[np.intp]
    """The supplier from which the shortest path reaches each consumer."""
    relieved: NDArray[np.intp]
    """The consumer from which it reaches each supplier, or -1."""


@njit(nogil=True, cache=True)
def new_market(suppliers: int, consumers: int) -> Market:
    return Market(
        np.empty(suppliers),
        np.empty(consumers),
        np.empty((suppliers, consumers)),
        np.empty((consumers, suppliers)),
        np.empty(consumers),
        np.empty(consumers, np.intp),
        np.empty(consumers),
        np.empty(consumers),
        np.empty(consumers, np.intp),
        np.empty(suppliers, np.intp),
    )


@njit(nogil=True, cache=True)
def least_cost(market: Market, suppliers: int, consumers: int, mass: float, limit: float) -> float:
    """The least cost of moving ``mass``, or infinity as soon as that is sure to reach ``limit``."""
    supply, demand, costs, flow, price, nearest, label, settled, via, relieved = market
    for consumer in range(consumers):
        price[consumer], nearest[consumer] = 0, -1
        for supplier in range(suppliers):
            flow[consumer, supplier] = 0
    cost = 0.0
    while mass > 0:
        if not _find_nearest(market, suppliers, consumers):
            break
        end = _shortest_path(market, suppliers, consumers)
        if end < 0:
            break
        if cost + mass * price[end] >= limit:  # marginal costs only rise
            return np.inf

        amount, supplier = min(mass, demand[end]), via[end]
        while relieved[supplier] >= 0:
            consumer = relieved[supplier]
            amount, supplier = min(amount, flow[consumer, supplier]), via[consumer]
        amount = min(amount, supply[supplier])

        supplier = via[end]
        flow[end, supplier] += amount
        while relieved[supplier] >= 0:
            consumer = relieved[supplier]
            flow[consumer, supplier] -= amount
            supplier = via[consumer]
            flow[consumer, supplier] += amount
        supply[supplier] -= amount
        demand[end] -= amount
        mass -= amount
        cost += amount * price[end]
    return cost


@njit(nogil=True, cache=True, inline="always")
def _find_nearest(market: Market, suppliers: int, consumers: int) -> bool:
    """Brings ``nearest`` up to date. Returns whether any supplier has mass to spare."""
    supply, costs, nearest = market.supply, market.costs, market.nearest
    for consumer in range(consumers):
        if nearest[consumer] < 0 or supply[nearest[consumer]] == 0:
            least, best = np.inf, -1
            for supplier in range(suppliers):
                cost = costs[supplier, consumer] if supply[supplier] > 0 else np.inf
                best, least = (supplier, cost) if cost < least else (best, least)
            if best < 0:
                return False
            nearest[consumer] = best
    return True


@njit(nogil=True, cache=True, inline="always")
def _shortest_path(market: Market, suppliers: int, consumers: int) -> int:
    """Dijkstra's search from all spare supply to any unmet demand. Returns that consumer, or -1."""
    supply, demand, costs, flow, price, nearest, label, settled, via, relieved = market
    for supplier in range(suppliers):
        relieved[supplier] = -1
    for consumer in range(consumers):
        via[consumer], settled[consumer] = nearest[consumer], np.inf
        label[consumer] = costs[nearest[consumer], consumer] - price[consumer]
    while True:
        least, end = np.inf, -1
        for consumer in range(consumers):
            end, least = (consumer, label[consumer]) if label[consumer] < least else (end, least)
        if end < 0 or demand[end] > 0:
            break
        label[end], settled[end] = np.inf, least
        for supplier in range(suppliers):
            if flow[end, supplier] > 0 and supply[supplier] == 0 and relieved[supplier] < 0:
                relieved[supplier] = end
                reach = least + price[end] - costs[supplier, end]
                for consumer in range(consumers):
                    offer = reach + costs[supplier, consumer] - price[consumer]
                    better = (offer < label[consumer]) & (settled[consumer] == np.inf)
                    label[consumer] = offer if better else label[consumer]
                    via[consumer] = supplier if better else via[consumer]
    for consumer in range(consumers):
        price[consumer] += min(settled[consumer], least)
    return end
