//! Gives each type a page, and each module one however many definitions add to it.

use super::model::{Constant, Page, Path, Subject, Variable, Variant};
use super::names::{self, Namespace};
use super::text::{self, code, paragraphs};
use super::types::Types;
use super::{builtins, members};
use crate::descriptor::{Definition, Kind, Shape};

/// The pages in order of name, or the clash that would also prevent installing.
pub(crate) fn pages(definitions: &[&'static Definition], class_helpers: bool) -> Result<Vec<Page>, &'static str> {
    let (mut namespace, pages) = (Namespace::of_types(), builtins::pages(class_helpers));
    for page in &pages {
        namespace.claim(page.name.clone());
    }
    let mut book = Book { types: Types::new(definitions, &mut namespace), namespace, pages };
    let mut definitions = definitions.to_vec();
    // Modules come last, since one may reopen a class's table.
    definitions.sort_by_key(|it| (matches!(it.declared.kind, Kind::Module), it.declared.rust_name));
    for definition in &definitions {
        book.add(definition)?;
    }
    for definition in definitions.iter().filter(|it| !matches!(it.declared.kind, Kind::Record(_))) {
        let scope = definition.declared.scope.path();
        for length in 1..=scope.len() {
            book.table_at(&scope[..length]);
        }
    }
    book.pages.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(book.pages)
}

struct Book {
    types: Types,
    namespace: Namespace,
    pages: Vec<Page>,
}

impl Book {
    fn add(&mut self, definition: &'static Definition) -> Result<(), &'static str> {
        let (declared, path) = (&definition.declared, definition.path());
        let (doc, name) = (text::doc(declared.doc), || self.types.name(definition));
        let page = match declared.kind {
            Kind::Module => {
                let place = self.table_at(&path);
                let page = &mut self.pages[place];
                page.doc = paragraphs(&[&page.doc, &doc]);
                return members::add(&mut page.members, definition, &self.types);
            }
            Kind::Class { sealed, table_keys, .. } => {
                let type_name = format!("`tolua.type` calls it {}.", code(declared.type_name));
                let doc = paragraphs(&[
                    &doc,
                    if name() == declared.type_name { "" } else { &type_name },
                    if sealed { "Sealed: assigning a key that it does not declare raises an error." } else { "" },
                    if table_keys.is_some() { "A table with its fields is accepted in its place." } else { "" },
                ]);
                let base = definition.base().map(|base| self.types.name(base));
                let mut page = Page::new(name(), path, doc, Subject::Class { base });
                members::add(&mut page.members, definition, &self.types)?;
                page
            }
            Kind::Enum { values, scoped, is_flags, docs } => {
                let docs = docs.iter().map(|doc| text::doc(doc)).chain(std::iter::repeat(String::new()));
                let constants =
                    values().into_iter().zip(docs).map(|((name, value), doc)| Constant { name, value, doc });
                let path = if scoped { path } else { declared.scope.path() };
                let doc = paragraphs(&[&doc, if is_flags { "Flags: add different ones to combine them." } else { "" }]);
                Page::new(name(), path, doc, Subject::Enum { constants: constants.collect(), scoped, is_flags })
            }
            Kind::Record([shape @ Shape { tag: None, .. }]) => {
                let mut page = Page::new(name(), Path::new(), doc, Subject::Table);
                page.members.variables = self.keys(shape);
                page
            }
            Kind::Record(shapes) => {
                let name = name();
                let variants = shapes.iter().map(|shape| self.variant(&name, shape)).collect();
                Page::new(name, Path::new(), doc, Subject::Variants(variants))
            }
        };
        self.pages.push(page);
        Ok(())
    }

    /// The place of the page for that table. If there is none, it is a new module.
    fn table_at(&mut self, path: &[&'static str]) -> usize {
        let has_table = |page: &Page| {
            matches!(page.subject, Subject::Class { .. } | Subject::Module | Subject::Enum { scoped: true, .. })
        };
        self.pages.iter().position(|page| has_table(page) && page.path == path).unwrap_or_else(|| {
            let name = if path.is_empty() { builtins::GLOBALS.to_owned() } else { names::type_name(&path.join(".")) };
            self.pages.push(Page::new(self.namespace.claim(name), path.to_vec(), String::new(), Subject::Module));
            self.pages.len() - 1
        })
    }

    fn variant(&mut self, enumeration: &str, shape: &Shape) -> Variant {
        let tag = shape.tag.map_or("", |(_, value)| value);
        Variant {
            name: self.namespace.claim(names::type_name(&format!("{enumeration}.{tag}"))),
            doc: text::doc(shape.doc),
            keys: self.keys(shape),
            shorthand: shape.values.is_empty().then_some(tag),
        }
    }

    fn keys(&self, shape: &Shape) -> Vec<Variable> {
        let tag = shape
            .tag
            .and_then(|(key, value)| Some(Variable::named(key.to_str().ok()?, names::quoted(value), String::new())));
        let others = shape.values.iter().zip(shape.key_docs).map(|(key, doc)| {
            let doc = paragraphs(&[&text::doc(doc), &text::default_note(key.default)]);
            Variable {
                may_be_left_out: key.default.is_some(),
                ..Variable::named(key.name, self.types.of(&key.ty), doc)
            }
        });
        tag.into_iter().chain(others).collect()
    }
}
