"""Proposes routes through an invented town, those with the fewest rides first. It knows nothing of travel times."""

from collections.abc import Iterator
from typing import TypedDict

LINES = {
    "Red": ["Airport", "Foundry", "Market", "Central", "Museum", "University"],
    "Blue": ["Harbour", "Docks", "Central", "Library", "Stadium"],
    "Green": ["Orchard", "Market", "Library", "Hospital", "Zoo"],
    "Tram": ["Docks", "Beach", "Museum", "Hospital"],
    "Bus": ["Airport", "Orchard", "Stadium", "Zoo", "Quarry"],
    "Ferry": ["Harbour", "Island", "Lighthouse"],
    "Funicular": ["University", "Castle"],
}
CLOSED = {"Library"}  # Trains pass through, but nobody can get on or off.
STAIRS_ONLY = {"Market", "Docks"}
MAX_RIDES = 4
MAX_ROUTES = 10

Ride = tuple[str, str]  # The line, and the station where it is left.


class Trip(TypedDict):
    origin: str
    destination: str


class Route(TypedDict):
    label: str
    steps: list[str]
    valid: bool


def search(station: str, destination: str, rides: list[Ride], seen: set[str]) -> Iterator[list[Ride]]:
    if station == destination:
        yield rides
    elif len(rides) < MAX_RIDES:
        for line, stops in LINES.items():
            if station in stops and all(line != used for used, _ in rides):
                for stop in stops:
                    if stop not in seen:
                        yield from search(stop, destination, [*rides, (line, stop)], seen | {stop})


def describe(rides: list[Ride]) -> Route:
    steps = [f"{line} to {stop}" for line, stop in rides]
    return {"label": " > ".join(steps), "steps": steps, "valid": all(stop not in CLOSED for _, stop in rides)}


def plan(trip: Trip) -> list[Route]:
    routes = search(trip["origin"], trip["destination"], [], {trip["origin"]})
    return [describe(rides) for rides in sorted(routes, key=len)[:MAX_ROUTES]]


def step_free(trip: Trip, route: Route) -> bool:
    """The constraint: the traveller never boards, changes or leaves at a station that has only stairs."""
    return STAIRS_ONLY.isdisjoint([trip["origin"], *(step.partition(" to ")[2] for step in route["steps"])])
