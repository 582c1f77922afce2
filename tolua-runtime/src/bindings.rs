//! A set of things to give to Lua.

use std::collections::BTreeMap;
use std::path::Path;

use mlua::{Lua, Table};
use rustc_hash::FxHashSet;

use crate::class::LuaType;
use crate::descriptor::{Code, Definition, Function, Kind, Linker, Member, Scope, Type, check_started};
use crate::raw::locked;
use crate::stubs;

/// The classes, enums and modules that an engine offers. One set can be installed in any number of states.
///
/// Whatever an added item mentions comes along: its base, and the types of its fields, parameters and results. A
/// subclass that nothing mentions must be added by name.
#[derive(Clone, Default)]
#[must_use]
pub struct Bindings {
    roots: Vec<&'static Definition>,
    class_helpers: bool,
}

impl Bindings {
    /// An empty set, which installs only the `tolua` table.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a type that derives `LuaClass`.
    pub fn class<T: LuaType>(mut self) -> Self {
        // The calling crate may have blocks for other crates' classes, and no type of its own that would bring them in.
        std::hint::black_box(Linker::entry::<(Self, T)> as fn());
        self.roots.push(T::definition());
        self
    }

    /// Adds a `#[lua_module]`, by the `LuaModule` type that the macro puts inside it.
    pub fn module<T: LuaType>(self) -> Self {
        self.class::<T>()
    }

    /// Adds the globals `class`, `iskindof`, `handler` and `clone`, as cocos games know them. A game's own
    /// definitions replace them, whether they come before or after.
    pub fn class_helpers(mut self) -> Self {
        self.class_helpers = true;
        self
    }

    /// Installs everything in the state's globals. What an earlier install put there is left as it is, with any
    /// changes that scripts have made to it.
    ///
    /// # Errors
    /// If two things have one name, in this set or in an earlier one; that changes nothing in the state. Also, part
    /// of the way through, if a `const` has a value that Lua cannot hold or Lua runs out of memory.
    pub fn install(&self, lua: &Lua) -> mlua::Result<()> {
        self.install_into(lua, &lua.globals())
    }

    /// Installs everything in `environment`, for a host that gives each plugin its own globals. All environments of
    /// one state share the class tables.
    ///
    /// # Errors
    /// As [`Bindings::install`].
    pub fn install_into(&self, lua: &Lua, environment: &Table) -> mlua::Result<()> {
        check_started()?;
        locked(lua, || {
            crate::install::install(lua, environment, &self.definitions())?;
            if self.class_helpers { crate::cocos::install_class_helpers(lua, environment) } else { Ok(()) }
        })
    }

    /// Writes definitions for the Lua language server into `folder`, which is made if need be.
    ///
    /// Each file starts with a line that marks it as generated. Marked files that these bindings no longer produce are
    /// deleted, so give each set a folder of its own. Other files are left alone.
    ///
    /// # Errors
    /// As [`Bindings::stubs`], if the folder cannot be written, or if an unmarked file has a name that is needed.
    pub fn write_stubs(&self, folder: impl AsRef<Path>) -> mlua::Result<()> {
        stubs::replace_in_folder(folder.as_ref(), &self.stubs()?)
    }

    /// The text that [`Bindings::write_stubs`] writes, by file name. It is the same on every run.
    ///
    /// # Errors
    /// If two members of one class or module have one name.
    pub fn stubs(&self) -> mlua::Result<BTreeMap<String, String>> {
        Ok(stubs::lua_files(&self.pages()?))
    }

    /// Writes an API reference for scripters, in Markdown. It replaces `file`, and makes its folder if need be.
    ///
    /// # Errors
    /// As [`Bindings::stubs`], or if the file cannot be written.
    pub fn write_reference(&self, file: impl AsRef<Path>) -> mlua::Result<()> {
        stubs::write_file(file.as_ref(), &self.reference()?)
    }

    /// The text that [`Bindings::write_reference`] writes.
    ///
    /// # Errors
    /// As [`Bindings::stubs`].
    pub fn reference(&self) -> mlua::Result<String> {
        Ok(stubs::reference(&self.pages()?))
    }

    fn pages(&self) -> mlua::Result<Vec<stubs::Page>> {
        check_started()?;
        stubs::pages(&self.definitions(), self.class_helpers).map_err(mlua::Error::runtime)
    }

    /// The roots and all that they mention, each after its bases, in an order that depends only on the source.
    fn definitions(&self) -> Vec<&'static Definition> {
        let (mut seen, mut ordered) = (FxHashSet::default(), Vec::new());
        let mut waiting: Vec<_> = self.roots.iter().rev().copied().collect();
        while let Some(next) = waiting.pop() {
            let unseen: Vec<_> = next.lineage().take_while(|it| seen.insert(std::ptr::from_ref(*it))).collect();
            for definition in unseen.into_iter().rev() {
                ordered.push(definition);
                each_mention(definition, &mut |mentioned| {
                    if !seen.contains(&std::ptr::from_ref(mentioned)) {
                        waiting.push(mentioned);
                    }
                });
            }
        }
        ordered
    }
}

fn each_mention(definition: &'static Definition, visit: &mut impl FnMut(&'static Definition)) {
    if let Scope::Class(class) = definition.declared.scope {
        visit(class());
    }
    let mut types: Vec<&Type> = Vec::new();
    if let Kind::Record(shapes) = definition.declared.kind {
        types.extend(shapes.iter().flat_map(|shape| shape.values).map(|value| &value.ty));
    }
    for member in definition.members() {
        match member {
            Member::Nested(nested) => visit(nested()),
            Member::Field(field) => types.push(&field.storage.ty),
            Member::Function(Function { code: Code::Numeric(_), .. }) => {}
            Member::Function(function) => {
                types.extend(function.parameters.iter().map(|it| &it.ty).chain([&function.result]));
            }
        }
    }
    for ty in types {
        ty.walk(&mut |ty| ty.definition().into_iter().for_each(&mut *visit));
    }
}
