"""Deciding what named arrays mean: which are components of one vector, which is the main one, and which are no data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from sinr_viewer.data import names
from sinr_viewer.data.contents import Declaration, Options, Variable
from sinr_viewer.data.declaring import Candidate, Plan, UnclearType, cut_up, plans_for, suits
from sinr_viewer.errors import ChoiceNeeded, InputError


@dataclass(frozen=True)
class Meaning:
    """The `plans` of the channels, the main one first; what is `unused` and why; and what to tell the user."""

    plans: list[Plan]
    unused: dict[str, str]
    notes: list[str]


def interpret(source: str, variables: Mapping[str, Variable], axes: str, options: Options, *, literal: bool) -> Meaning:
    """Of arrays at points that span these `axes` of space. `literal` names are kept, and nothing is read into them."""
    everything = [Candidate.of(name, variable) for name, variable in variables.items()]
    if not literal:
        everything = sorted(_joined(source, variables, everything, axes), key=_priority)
    chosen, unused = _chosen(source, everything, variables, axes, options, literal)
    declared = _declared(source, chosen, axes, options, literal)
    if len(chosen) == 1 and declared.keys() - {chosen[0].name}:
        chosen = cut_up(source, chosen[0], declared, len(axes))
    plans: list[Plan] = []
    notes, unclear = list[str](), list[UnclearType]()
    for candidate in chosen:
        try:
            found, said = plans_for(source, candidate, variables, axes, declared.get(candidate.name))
        except UnclearType as error:
            if literal or options.arrays or candidate.name in declared:
                raise
            unclear.append(error)
            unused[candidate.name] = "its type is unclear: read it with --array and --type"
            continue
        plans, notes = plans + found, notes + said
    if not plans and unclear:
        raise unclear[0]
    if not plans and not unused:
        raise InputError(f"{source}: holds no values.")
    if not plans:
        advice, choices = "Choose one with --array (array= in Python).", {name: {"array": name} for name in unused}
        raise ChoiceNeeded(f"{source}: holds only {', '.join(unused)}.", advice, choices)
    if not literal and not (isinstance(options.types, Mapping) and plans[0].name in options.types):
        plans, notes = _with_main_names(plans, chosen, notes, axes)
    return Meaning(plans, unused, notes)


def _joined(source: str, variables: Mapping[str, Variable], singles: list[Candidate], axes: str) -> list[Candidate]:
    """With each family of components as one, in the place of its first member."""
    singles = [replace(each, aside=why_aside(each.name, variables[each.name])) for each in singles]
    scalars = {each.name: variables[each.name].title for each in singles if len(each.columns) == 1 and not each.aside}
    joined, gone = {}, set[str]()
    for family in names.families_in(scalars, axes):
        members = list(family.members.values())
        units = list(dict.fromkeys(unit for name in members if (unit := variables[name].unit)))
        if len({unit.lower() for unit in units}) > 1:
            raise InputError(f"{source}: {', '.join(members)} are in different units ({', '.join(units)}).")
        is_tensor = len(next(iter(family.members))) == 2
        joined[min(members, key=list(variables).index)] = Candidate(
            name=family.stem if family.stem[:1].isalpha() and family.stem not in variables else ", ".join(members),
            columns=tuple((name, 0) for name in members),
            components=tuple(family.members),
            unit="".join(units[:1]),
            usual="tensor" if is_tensor else "",
            stem=family.stem,
        )
        gone |= set(members)
    return [joined.get(each.name, each) for each in singles if each.name in joined or each.name not in gone]


def main_array(variables: Mapping[str, Variable], options: Options) -> str | None:
    """The array that the main channel will start with, so that a reader knows whose places count."""
    asked = (part.strip().lower() for wanted in options.arrays for part in wanted.split(","))
    if found := next((name for wanted in asked for name in variables if name.lower() == wanted), None):
        return found
    singles = [Candidate.of(name, variable) for name, variable in variables.items()]
    data = [each for each in _joined("", variables, singles, "xy") if not each.aside or options.arrays]
    return min(data, key=_priority).columns[0][0] if data else None


def why_aside(name: str, variable: Variable) -> str:
    """Why an array is no data. Empty if it is."""
    some = variable.values[:: len(variable.values) // 1000 + 1]
    count = some.shape[1] if some.ndim > 1 else 1
    if variable.aside or names.is_normal(name):
        return variable.aside or "normals"
    if count in (3, 4) and (names.is_colour(name) or some.dtype == np.uint8):
        return "colours"
    whole = some.dtype.kind != "f" or bool((np.nan_to_num(some, posinf=0, neginf=0) % 1 == 0).all())
    is_indices = count > 1 and some.dtype.kind in "iu" and not names.likeness_to_velocity(name)
    return "numbering" if names.is_identity(name, whole=whole) or is_indices else ""


def _priority(candidate: Candidate) -> tuple[int, ...]:
    """Velocities come first, then other true vectors, tensors, and the rest."""
    count, stem = len(candidate.columns), candidate.name if candidate.stem is None else candidate.stem
    is_vector = count in (2, 3) and not str(candidate.usual).startswith("tensor") and not names.is_axial(stem)
    kind = 0 if is_vector else 1 if candidate.usual else 2
    return kind, -names.likeness_to_velocity(stem) * is_vector, not candidate.active


def _chosen(
    source: str,
    everything: list[Candidate],
    variables: Mapping[str, Variable],
    axes: str,
    options: Options,
    literal: bool,
) -> tuple[list[Candidate], dict[str, str]]:
    """Those that were asked for, or else all that are data."""
    by_name = len(everything) > 1 or options.array is not None
    if not (options.arrays and by_name) or (literal and options.array is None):
        return [each for each in everything if not each.aside], {
            each.name: each.aside for each in everything if each.aside
        }
    chosen = [each for wanted in options.arrays for each in _named(source, wanted, everything, variables)]
    used = {name for each in chosen for name, _ in each.columns}
    return chosen, {name: "not asked for" for name in variables if name not in used}


def _named(source: str, wanted: str, everything: list[Candidate], variables: Mapping[str, Variable]) -> list[Candidate]:
    """An array goes by its own name, or by its channel's. Columns with commas between them are its components."""
    known = {name: Candidate.of(name, variable) for name, variable in variables.items()}
    known |= {each.name: each for each in everything}
    for main, kind in (("velocity", 0), ("tensor", 1)):
        first = next((each for each in everything if _priority(each)[0] == kind and not each.aside), None)
        known = ({main: replace(first, name=main)} if first else {}) | known
    found = known.get(wanted) or next((each for name, each in known.items() if name.lower() == wanted.lower()), None)
    if found:
        return [found]
    if "," not in wanted:
        choices = list(dict.fromkeys([*(each.name for each in everything), *variables]))
        listed = ", ".join(f"'{name}'" for name in choices)
        raise ChoiceNeeded(
            f"{source}: has no array '{wanted}'.", f"Its arrays are: {listed}.", {n: {"array": n} for n in choices}
        )
    parts = [each for name in wanted.split(",") for each in _named(source, name.strip(), everything, variables)]
    if any(len(part.columns) > 1 for part in parts):
        return parts
    return [Candidate(name=wanted, columns=tuple(part.columns[0] for part in parts), unit=parts[0].unit)]


def _declared(
    source: str, chosen: list[Candidate], axes: str, options: Options, literal: bool
) -> dict[str, Declaration]:
    """By the candidates' names. One type alone is for the first that it suits."""
    types, have = options.types, [each.name for each in chosen]
    if isinstance(types, Mapping):
        declared = {
            next((name for name in have if name.lower() == key.lower()), key): kind for key, kind in types.items()
        }
        if len(chosen) > 1 and declared.keys() - set(have):
            raise InputError(f"{source}: its channels are {', '.join(have)}, not {', '.join(types)}.")
        return declared
    if not types or not chosen:
        return {}
    if literal and len(chosen) > 1:
        raise InputError(f"{source}: has several channels, so a type needs a name: {', '.join(have)}.")
    return {next((each.name for each in chosen if suits(each, types, axes)), have[0]): types}


def _with_main_names(
    plans: list[Plan], chosen: list[Candidate], notes: list[str], axes: str
) -> tuple[list[Plan], list[str]]:
    """The main vector is `velocity` or `displacement`, unless another has as good a claim.

    The first symmetric tensor is `tensor`.
    """
    ranks = {each.name: _priority(each) for each in chosen}
    vectors = [plan.name for plan in plans if plan.channel.type.rank == 1 and ranks.get(plan.name, (2,))[0] == 0]
    tensors = [plan.name for plan in plans if plan.channel.type.symmetric]
    renamed = dict.fromkeys(tensors[:1], "tensor")
    if vectors and (len(vectors) == 1 or ranks[vectors[0]] != ranks[vectors[1]] or ranks[vectors[0]][1]):
        renamed[vectors[0]] = "displacement" if names.is_displacement(vectors[0]) else "velocity"
    renamed = {old: new for old, new in renamed.items() if new not in (plan.name for plan in plans)}
    said = [
        f"'{new}' is {' and '.join(dict.fromkeys(n for n, _ in plan.columns))}."
        for plan in plans
        if (new := renamed.get(plan.name))
    ]
    return [
        replace(
            plan,
            name=renamed.get(plan.name, plan.name),
            channel=replace(plan.channel, completes=renamed.get(plan.channel.completes, plan.channel.completes)),
        )
        for plan in plans
    ], said + notes
