"""Follows the author's lists, dicts and objects through run-time loops and branches.

An item or an attribute that rewritten code assigns has a binding, as a name has. Any other change,
as by `pop` or in a helper, is found by comparing before and after the statement that could make
it. What was read on the way is then unknown, so it is refused at once.
"""

from __future__ import annotations

import inspect
import operator
from collections.abc import Hashable
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

from tile.errors import TileError
from tile.tracing import contents, libraries
from tile.tracing.bindings import ADVICE, Binding, Scopes, regions
from tile.tracing.buffers import Variable
from tile.tracing.builder import Builder
from tile.tracing.contents import MISSING
from tile.tracing.diagnostics import Location, refusal_at
from tile.tracing.doubts import Change, Doubts
from tile.tracing.expr import Const
from tile.tracing.loans import Loans
from tile.tracing.scopes import Scope


class Tracked:
    """An object, the regions in which it was made and last read whole, and its parts' bindings."""

    def __init__(self, value: Any, name: str, made_in: Scopes) -> None:
        self.value = value
        self.name = name
        self.made_in = self.read_in = tuple(made_in)
        self.parts: dict[Hashable, Binding] = {}
        # The parts that rewritten code has assigned, in order, with their values.
        self.assignments: list[tuple[Hashable, object]] = []
        # The regions in which anything of it was last read.
        self._seen_in = self.made_in
        # For a list that a run-time region has appended to, the refusal of reading it.
        self._objection: TileError | None = None

    def see(self, scopes: Scopes) -> None:
        """Notes a read of any of it."""
        if self._objection:
            raise self._objection
        self._seen_in = tuple(scopes)

    def read_whole(self, scopes: Scopes) -> None:
        """Notes a read of all of it."""
        self.see(scopes)
        self.read_in = tuple(scopes)
        for key, binding in self.parts.items():
            binding.note_read(self.spell(key), scopes)

    def grow(self, name: str, builder: Builder) -> None:
        """Notes an `append`. In a run-time region, that suits only a log that is never read."""
        if inside := regions(builder.scopes, self.made_in):
            self._objection = self._objection or _changed_in(inside[-1], name, builder.location)
            builder.state(_Registry).has_changed_objects = True
            if any(scope in self._seen_in for scope in inside):
                raise self._objection

    def spell(self, key: object) -> str:
        """How the author might write one of its parts."""
        is_item = isinstance(self.value, list | tuple | dict)
        return f"{self.name}[{key!r}]" if is_item else f"{self.name}.{key}"

    def part(self, key: Hashable, value: object) -> Binding:
        """The binding of the part that now holds `value`."""
        if key not in self.parts:
            self.parts[key] = Binding(value, self.made_in)
            self.parts[key].read_in = self.read_in
        self.parts[key].value = value
        return self.parts[key]


class Exposure(NamedTuple):
    """An object that the statement being traced could change, as it was before."""

    tracked: Tracked
    before: contents.State
    # How many assignments it had had.
    assignments: int
    name: str
    inside: Scopes
    location: Location


class _Registry:
    """The lists, dicts and objects that the author's code has used in one trace."""

    def __init__(self) -> None:
        # By address.
        self.objects: dict[int, Tracked] = {}
        # Whether a run-time loop or branch has changed any of them.
        self.has_changed_objects = False
        # Those that are slow to compare, by the region at whose end they will be, and the
        # addresses of the objects that have been searched for them in each region.
        self.slow_exposures: dict[Scope, list[Exposure]] = {}
        self.searched: set[tuple[Scope, int]] = set()


class Watcher:
    """The objects that one kernel's body, or one call of a macro, uses."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.registry = builder.state(_Registry)
        self.loans, self.doubts = builder.state(Loans), builder.state(Doubts)
        self._exposed: list[Exposure] = []

    def track(self, value: object, name: str, made_in: Scopes) -> Tracked:
        """What is known of `value`. If it is new to the trace, it is as old as `made_in`."""
        objects = self.registry.objects
        if id(value) not in objects:
            objects[id(value)] = Tracked(value, name, made_in)
            self.doubts.meet(value, name)
        return objects[id(value)]

    def use(self, value: Any, name: str, made_in: Scopes) -> Any:
        """Notes that any code may now read or change `value`, and gives what it stands for."""
        if not contents.may_hold_state(value):
            return value.now() if type(value) is Variable else value
        builder = self.builder
        scopes = tuple(builder.scopes)
        loans = self.loans
        if not (self.registry.has_changed_objects or loans.places or regions(scopes)):
            return value
        # What is slow to compare is compared only once, around the outermost region.
        outer = regions(scopes, self.track(value, name, made_in).made_in) or regions(scopes)
        if is_first := bool(outer) and (outer[0], id(value)) not in self.registry.searched:
            self.registry.searched.add((outer[0], id(value)))
        far = is_first or self.registry.has_changed_objects
        members = contents.reach(value, name, self.doubts.meet, far=far, large=is_first)
        for count, (member, state, parent) in enumerate(members):
            age = made_in if parent is None else self.registry.objects[id(parent)].made_in
            tracked = self.track(member, name, age)
            tracked.read_whole(scopes)
            if isinstance(member, FunctionType) and not contents.is_library(member):
                for variable in contents.outer_variables(member):
                    self.read_outer(member, variable)
            if loans.places and Variable in map(type, state.values()):
                state = {key: loans.original(part) for key, part in state.items()}
                loans.lend(member, name)
            inner = regions(scopes, tracked.made_in)
            if inner and not isinstance(member, tuple):
                exposure = Exposure(
                    tracked, state, len(tracked.assignments), name, inner, builder.location
                )
                if count < contents.NEAR_OBJECTS and not libraries.is_large_array(member):
                    self._exposed.append(exposure)
                elif is_first:
                    self.registry.slow_exposures.setdefault(inner[0], []).append(exposure)
        return value

    def _place(self, function: object, name: str) -> tuple[Tracked, str]:
        holder, key = contents.place(function, name)
        return self.track(holder, getattr(holder, "__name__", name), ()), key

    def read_outer(self, function: object, name: str) -> None:
        """Notes that a function may read a global or a captured variable."""
        tracked, key = self._place(function, name)
        binding = tracked.parts.get(key) or tracked.part(key, MISSING)
        binding.note_read(name, self.builder.scopes)

    def rebind_outer(self, function: Any, name: str, value: object) -> None:
        """Notes an assignment to such a variable."""
        (tracked, key), builder = self._place(function, name), self.builder
        old = contents.outer_variables(function).get(name, MISSING)
        tracked.parts[key] = tracked.part(key, old).rebind(name, value, builder.scopes)
        self.registry.has_changed_objects |= bool(regions(builder.scopes))

    def end_statement(self) -> None:
        """Refuses a change that the last statement made to something older than its region."""
        self.loans.recall()
        self._settle(len(self._exposed))

    def end_regions(self) -> None:
        """The same for the regions that have ended, in the middle of a statement."""
        scopes = self.builder.scopes
        self._exposed.sort(key=lambda exposure: exposure.inside[-1] in scopes)
        self._settle(sum(exposure.inside[-1] not in scopes for exposure in self._exposed))

    def _settle(self, count: int) -> None:
        """Compares the first `count` exposures, and the slow ones whose time has come."""
        builder = self.builder
        due, self._exposed = self._exposed[:count], self._exposed[count:]
        for scope in [*self.registry.slow_exposures]:
            if scope not in builder.scopes:
                due += self.registry.slow_exposures.pop(scope)
        # A branch on a `T.const` is Python's in the next trace.
        for exposure in () if builder.is_provisional else due:
            self._compare(exposure)
        self.doubts.undo(builder.scopes)

    def _compare(self, exposure: Exposure) -> None:
        tracked, before, assignments, name, inside, at = exposure
        # Rewritten code may have made a change, in a macro that the statement called.
        assigned = dict(tracked.assignments[assignments:])
        for key, changed in contents.changes(tracked.value, before).items():
            new = self.loans.original(changed)
            if not regions(inside) or any(
                key in known and known[key] is new for known in (before, assigned)
            ):
                continue
            region = regions(inside)[-1]
            error = _changed_in(region, name, at)
            change = Change(tracked.value, key, before.get(key, MISSING), new)
            if not self.doubts.accept(change, region, error):
                raise error

    def enter(self, value: Any, name: str, made_in: Scopes, is_last: bool) -> Any:
        """Something to take an item or attribute of. Unless it `is_last`, that is entered too."""
        if not contents.may_hold_state(value):
            return value
        is_library = isinstance(value, type | ModuleType) and contents.is_library(value)
        if is_library and not libraries.can_draw(value):
            return value
        tracked = self.track(value, name, () if is_library else made_in)
        return _Inside(_Access(self, tracked, name or tracked.name, is_last))


def _changed_in(region: Scope, name: str, location: Location) -> TileError:
    """The refusal of a change that happens once, where `region` runs any number of times."""
    message = (
        f"this changes what '{name}' holds once, while tracing, and not each time that the "
        f"run-time {region.kind} at line {region.location.line} runs; {ADVICE}"
    )
    return refusal_at(location, message)


class _Access(NamedTuple):
    """One subscript or attribute of a tracked object."""

    watcher: Watcher
    tracked: Tracked
    name: str
    is_last: bool

    def whole(self) -> Any:
        """The object, for an access that may run any code."""
        return self.watcher.use(self.tracked.value, self.name, self.tracked.made_in)

    def append(self, item: object) -> None:
        """`list.append`, which reads nothing."""
        self.tracked.grow(self.name, self.watcher.builder)
        self.tracked.value.append(item)

    def item(self, key: Any) -> tuple[Hashable, object] | None:
        """A plain item's key and value."""
        holder = self.tracked.value
        key = key.value if isinstance(key, Const) else key
        if type(holder) is dict:
            return key, holder.get(key, MISSING)
        if type(holder) in (list, tuple) and not isinstance(key, slice):
            value = holder[key]
            return operator.index(key) % len(holder), value
        return None

    def attribute(self, name: str) -> tuple[Hashable, object] | None:
        """A plain attribute's name and value."""
        holder = self.tracked.value
        member = inspect.getattr_static(type(holder), name, None)
        is_plain = isinstance(member, MemberDescriptorType) or not hasattr(member, "__get__")
        if not is_plain or isinstance(holder, list | dict | tuple):
            return None
        is_stored = inspect.getattr_static(holder, name, MISSING) is not MISSING
        if is_stored or not hasattr(type(holder), "__getattr__"):
            return name, getattr(holder, name, MISSING)
        return None

    def _variable_or(self, key: Hashable, value: object) -> Any:
        """What the part at `key` holds, if `value` is only lent in its place."""
        if type(value) is not Variable:
            return value
        loans = self.watcher.loans
        variable = loans.original(value)
        place = loans.places.get(variable.buffer)
        if variable is not value and not (place and place[0] is self.tracked.value):
            return value
        loans.claim(self.tracked.value, key, variable, self.tracked.spell(key))
        return variable

    def read(self, key: Hashable, value: Any) -> Any:
        """Notes a use of the part at `key`, which holds `value`."""
        value = self._variable_or(key, value)
        binding, name = self.tracked.part(key, value), self.tracked.spell(key)
        self.tracked.see(self.watcher.builder.scopes)
        binding.read(name, self.watcher.builder.scopes)
        if self.is_last:
            return self.watcher.use(value, name, binding.bound_in)
        if contents.may_hold_state(value):
            self.watcher.track(value, name, binding.bound_in)
        return value

    def read_inherited(self, name: str) -> None:
        """Notes a read of `name` from each class that Python looks for it in."""
        holder = self.tracked.value
        if name in getattr(holder, "__dict__", ()):
            return
        for owner in holder.__mro__[1:] if isinstance(holder, type) else type(holder).__mro__:
            if not contents.is_library(owner):
                tracked = self.watcher.track(owner, owner.__name__, ())
                value = vars(owner).get(name, MISSING)
                _Access(self.watcher, tracked, name, is_last=False).read(name, value)
                if value is not MISSING:
                    return

    def write(self, key: Hashable, old: object, value: Any) -> Any:
        """Notes an assignment to the part at `key`, and gives what it must hold from now on."""
        builder, tracked = self.watcher.builder, self.tracked
        old = self._variable_or(key, old)
        if isinstance(old, Variable) and old.is_stored_by(value):
            self.read(key, old)
            old.store(value)
            return old
        if isinstance(value, Variable):
            # Of `a.x = b.x = T.alloc_var(...)`, as of names, the second copies the value.
            value = value if value.is_new else value.now()
            value.made_at = 0
        inside, binding = regions(builder.scopes, tracked.made_in), tracked.part(key, old)
        try:
            tracked.parts[key] = binding.rebind(tracked.spell(key), value, builder.scopes)
        except TileError as error:
            # What read all of the object may not have needed this part.
            change = Change(tracked.value, key, old, value)
            if not (inside and self.watcher.doubts.accept(change, inside[-1], error)):
                raise
        tracked.assignments.append((key, value))
        self.watcher.registry.has_changed_objects |= bool(inside)
        return value


class _Inside:
    """Stands for an object in `object[key]` and `object.name`, to see which part is meant."""

    def __init__(self, access: _Access) -> None:
        object.__setattr__(self, "access", access)

    def __getitem__(self, key: Any) -> Any:
        access = _access(self)
        part = access.item(key)
        return access.read(part[0], access.tracked.value[key]) if part else access.whole()[key]

    def __len__(self) -> int:
        access = _access(self)
        if type(access.tracked.value) not in (list, tuple):
            return len(access.whole())
        access.tracked.see(access.watcher.builder.scopes)
        return len(access.tracked.value)

    def __setitem__(self, key: Any, value: object) -> None:
        access = _access(self)
        if part := access.item(key):
            access.tracked.value[key] = access.write(*part, value)
        else:
            access.whole()[key] = value

    def __getattribute__(self, name: str) -> Any:
        access = _access(self)
        if name == "append" and type(access.tracked.value) is list:
            return access.append
        if access.attribute(name):
            access.read_inherited(name)
            return access.read(name, getattr(access.tracked.value, name))
        value = getattr(access.whole(), name)
        return value.now() if access.is_last and isinstance(value, Variable) else value

    def __setattr__(self, name: str, value: object) -> None:
        access = _access(self)
        if part := access.attribute(name):
            setattr(access.tracked.value, name, access.write(*part, value))
        else:
            setattr(access.whole(), name, value)


def _access(inside: _Inside) -> _Access:
    access: _Access = object.__getattribute__(inside, "access")
    return access
