//! Turns a definition's members into the functions that its tables hold. Done once in a process.

use std::sync::LazyLock;

use mlua::lua_CFunction;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Definition, Field, Form, Function, Kind, Member, Methods, Role, Storage};
use crate::object::{Ownership, TypeInfo};
use crate::raw::{self, Body, Candidate, Scalar, ShortCuts};
use crate::view;

/// Which of a class's or module's tables holds an entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shelf {
    Own,
    Getters,
    Setters,
}

/// One function as Lua holds it.
pub(crate) struct Entry {
    pub(crate) key: &'static str,
    pub(crate) role: Role,
    /// The class that `self` must be, if it takes one.
    pub(crate) receiver: Option<&'static TypeInfo>,
    /// The class whose table may come first, as a colon passes it, if it is static.
    pub(crate) static_of: Option<&'static TypeInfo>,
    pub(crate) body: Body,
    /// A C function that takes the commonest calls before the trampoline does.
    pub(crate) c_function: Option<lua_CFunction>,
    /// For a scalar field's getter, or its setter unless that runs a hook: its type and its offset.
    pub(crate) scalar: Option<(Scalar, u32)>,
    /// None where the C function is all that is needed.
    pub(crate) short_cuts: Option<Box<ShortCuts>>,
    /// The overloads, in declaration order. None for a field or a built-in.
    pub(crate) candidates: SmallVec<Candidate, 1>,
    pub(crate) field: Option<&'static Field>,
    /// Where the lists in a getter's result start, if its class says.
    pub(crate) index_base: Option<u8>,
    /// For a getter or `.geti`: the definition, and the place in its entries of the setter that goes with it.
    setter: Option<(&'static Definition, usize)>,
    /// For a setter or `.seti` whose getter gives a view: that one's place in the entries, and the type of its result.
    pub(crate) viewed: Option<(usize, &'static Storage)>,
    /// For an accessor: the address of its field's or its getter's descriptor, which no other member has.
    pub(crate) member_address: usize,
}

impl Entry {
    /// A function of the runtime's own.
    pub(crate) const fn builtin(
        key: &'static str,
        role: Role,
        receiver: Option<&'static TypeInfo>,
        body: Body,
    ) -> Self {
        Self {
            key,
            role,
            receiver,
            static_of: None,
            body,
            c_function: None,
            scalar: None,
            short_cuts: None,
            candidates: SmallVec::new(),
            field: None,
            index_base: None,
            setter: None,
            viewed: None,
            member_address: 0,
        }
    }

    pub(crate) const fn with_c_function(mut self, c_function: lua_CFunction) -> Self {
        self.c_function = Some(c_function);
        self
    }

    /// What error messages call it.
    pub(crate) fn label(&self) -> &'static str {
        match (self.functions().next(), self.key) {
            (Some(function), _) => function.name,
            (None, "__index" | "__newindex") => "element",
            (None, key) => key,
        }
    }

    pub(crate) fn shelf(&self) -> Shelf {
        match self.role {
            Role::Get => Shelf::Getters,
            Role::Set => Shelf::Setters,
            _ => Shelf::Own,
        }
    }

    /// Whether an event may run it in its own frame, on its operands.
    #[inline(always)]
    pub(crate) fn runs_as_slot(&self) -> bool {
        self.role == Role::Slot && self.receiver.is_some()
    }

    pub(crate) fn is_virtual(&self) -> bool {
        self.functions().any(|function| function.is_virtual)
    }

    pub(crate) fn is_async(&self) -> bool {
        self.functions().any(|function| function.is_async)
    }

    /// For a getter: whether its views are const.
    #[inline]
    pub(crate) fn is_read_only(&self) -> bool {
        self.field.map_or(self.setter.is_none(), |field| field.options.read_only)
    }

    /// For a getter with no setter: whether a script may hide it with a value of its own.
    pub(crate) fn is_shadowable(&self) -> bool {
        self.field.is_some_and(|field| field.options.is_shadowable)
            || self.functions().any(|function| function.is_shadowable)
    }

    pub(crate) fn setter(&self) -> Option<&'static Self> {
        self.setter.and_then(|(definition, place)| definition.entries().ok()?.get(place))
    }

    /// For a setter or `.seti`: the getter, if that gives a view, and the type of its result.
    pub(crate) fn viewed_getter(&self) -> Option<(&'static Self, &'static Storage)> {
        let ((definition, _), (place, storage)) = self.setter.zip(self.viewed)?;
        Some((definition.entries().ok()?.get(place)?, storage))
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = &'static Function> {
        self.candidates.iter().map(|candidate| candidate.function)
    }
}

impl Definition {
    /// The members declared with it, then those of its `#[lua_methods]` blocks.
    pub(crate) fn members(&'static self) -> impl Iterator<Item = &'static Member> {
        static BLOCKS: LazyLock<FxHashMap<usize, Vec<&'static Methods>>> = LazyLock::new(|| {
            let mut blocks: Vec<_> = inventory::iter::<Methods>.into_iter().collect();
            blocks.sort_by_key(|block| block.position);
            let mut by_class = FxHashMap::<_, Vec<_>>::default();
            for block in blocks {
                by_class.entry(std::ptr::from_ref((block.class)()).addr()).or_default().push(block);
            }
            by_class
        });
        let blocks = BLOCKS.get(&std::ptr::from_ref(self).addr()).into_iter().flatten();
        self.declared.members.iter().chain(blocks.flat_map(|block| block.members))
    }
}

pub(super) fn resolve(definition: &'static Definition) -> Result<Vec<Entry>, String> {
    let expected = definition.members().count() + 3;
    let places = Places(FxHashMap::with_capacity_and_hasher(expected, FxBuildHasher));
    let mut entries = Entries { definition, list: Vec::with_capacity(expected), places };
    for member in definition.members() {
        match member {
            Member::Field(field) => entries.add_field(field)?,
            Member::Function(function) => entries.add_function(function)?,
            Member::Nested(_) => {}
        }
    }
    if let Kind::Class { index_base, .. } = definition.declared.kind {
        entries.list.iter_mut().for_each(|entry| entry.index_base = index_base);
    }
    let constructs = entries.list.iter().any(|entry| entry.role == Role::Constructor);
    if let Some(info) = definition.info().filter(|info| constructs && info.ownership != Ownership::Counted) {
        entries.add(Entry::builtin("delete", Role::Call, Some(info), raw::delete))?;
    }
    if let Some(info) = definition.info().filter(|info| info.ownership == Ownership::Counted && info.base.is_none()) {
        for (name, body) in raw::COUNTING {
            entries.add(Entry::builtin(name, Role::Call, Some(info), body))?;
        }
    }
    entries.check_overrides()?;
    for place in 0..entries.list.len() {
        let (places, Entry { key, role, .. }) = (&entries.places, &entries.list[place]);
        let (getter, setter) = match (role, *key) {
            (Role::Get | Role::Set, key) => (places.find(key, Shelf::Getters), places.find(key, Shelf::Setters)),
            (Role::Slot, ".geti" | ".seti") => (places.find(".geti", Shelf::Own), places.find(".seti", Shelf::Own)),
            _ => (None, None),
        };
        let view = |getter: usize| Some((getter, entries.list[getter].functions().find_map(|it| it.view)?.storage));
        let viewed = getter.filter(|_| setter == Some(place)).and_then(view);
        let address = |getter: &Entry| match getter.field {
            Some(field) => std::ptr::from_ref(field).addr(),
            None => getter.functions().next().map_or(0, |function| std::ptr::from_ref(function).addr()),
        };
        let member_address = getter.map_or(0, |getter| address(&entries.list[getter]));
        let entry = &mut entries.list[place];
        entry.member_address = member_address;
        (entry.setter, entry.viewed) = (setter.map(|place| (definition, place)), viewed);
        if entry.role != Role::Constructor && !entry.candidates.is_empty() {
            entry.body = if viewed.is_some() { view::assign_property } else { raw::body_for(&entry.candidates) };
            raw::choose_short_cuts(entry);
        }
    }
    Ok(entries.list)
}

/// Where the list has the entry with each key, for each shelf.
struct Places(FxHashMap<&'static str, [Option<u32>; 3]>);

impl Places {
    fn find(&self, key: &str, shelf: Shelf) -> Option<usize> {
        self.0.get(key)?[shelf as usize].map(|place| place as usize)
    }
}

struct Entries {
    definition: &'static Definition,
    list: Vec<Entry>,
    places: Places,
}

impl Entries {
    fn add_field(&mut self, field: &'static Field) -> Result<(), String> {
        let scalar = field.storage.scalar.zip(u32::try_from(field.offset).ok());
        let accessor =
            |role, body| Entry { field: Some(field), ..Entry::builtin(field.name, role, self.definition.info(), body) };
        let (get, set): (Body, Body) = match field.storage.form {
            Form::Copied => (field.storage.get_field, field.storage.set_field),
            _ => (view::view_field, view::assign_field),
        };
        let getter = Entry { scalar, ..accessor(Role::Get, get) };
        let scalar = scalar.filter(|_| field.options.on_change.is_none());
        let setter = Entry { scalar, ..accessor(Role::Set, set) };
        self.add(getter)?;
        if field.options.read_only { Ok(()) } else { self.add(setter) }
    }

    fn add_function(&mut self, function: &'static Function) -> Result<(), String> {
        let class = self.definition.info();
        let keys: &[(&'static str, Body)] = match (function.role, function.name) {
            (Role::Constructor, "new") => {
                &[("new", raw::construct_pinned), ("new_local", raw::construct_local), (".call", raw::construct_local)]
            }
            (Role::Constructor, name) => &[(name, raw::construct_local)],
            // The body is chosen once all the overloads are known.
            (_, name) => &[(name, raw::body_for(&[]))],
        };
        for &(key, body) in keys {
            self.add(Entry {
                static_of: class.filter(|_| function.receiver.is_none()),
                candidates: SmallVec::from([Candidate::new(function)]),
                ..Entry::builtin(key, function.role, class.filter(|_| function.receiver.is_some()), body)
            })?;
        }
        Ok(())
    }

    /// A method that only hid a virtual one would run for scripts, and not for the engine.
    fn check_overrides(&self) -> Result<(), String> {
        for base in self.definition.lineage().skip(1) {
            for inherited in base.entries()?.iter().filter(|entry| entry.is_virtual()) {
                if self.places.find(inherited.key, Shelf::Own).is_some_and(|own| !self.list[own].is_virtual()) {
                    let (class, base, name) =
                        (self.definition.declared.rust_name, base.declared.rust_name, inherited.key);
                    return Err(format!(
                        "`{class}` hides the virtual method '{name}' of `{base}`; mark it `#[lua(override)]`"
                    ));
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn add(&mut self, mut entry: Entry) -> Result<(), String> {
        let clash = || format!("`{}` has two members named '{}'", self.definition.declared.rust_name, entry.key);
        let rivals: &[Shelf] =
            if entry.shelf() == Shelf::Own { &[Shelf::Getters, Shelf::Setters] } else { &[Shelf::Own] };
        let places = self.places.0.entry(entry.key).or_default();
        if rivals.iter().any(|&shelf| places[shelf as usize].is_some()) {
            return Err(clash());
        }
        if let Some(place) = places[entry.shelf() as usize] {
            let first = &mut self.list[place as usize];
            let overloads = first.role == entry.role
                && !matches!(entry.role, Role::Get | Role::Constant)
                && first.receiver.is_some() == entry.receiver.is_some()
                && first.is_async() == entry.is_async()
                && !first.candidates.is_empty()
                && !entry.candidates.is_empty();
            if !overloads {
                return Err(clash());
            }
            first.candidates.append(&mut entry.candidates);
        } else {
            places[entry.shelf() as usize] = self.list.len().try_into().ok();
            self.list.push(entry);
        }
        Ok(())
    }
}
