//! Writes pages as definition files for the Lua language server.

use std::collections::BTreeMap;

use super::files::MARKER;
use super::model::{Constant, Function, Key, Operator, Page, Signature, Style, Subject, Variable, Variant};
use super::names::{self, Namespace};
use super::text::default_note;
use super::types::{list, parameter_list, results_suffix};

/// Declaring one of these again would compete with the language server's own definition.
const STANDARD_TABLES: [&str; 9] = ["coroutine", "debug", "io", "math", "os", "package", "string", "table", "utf8"];

/// A file for each page, because the language server skips a file of more than 500 KB.
pub(crate) fn lua_files(pages: &[Page]) -> BTreeMap<String, String> {
    let mut namespace = Namespace::default();
    pages.iter().map(|page| (namespace.claim_file(&page.name), File::of(page))).collect()
}

struct File<'a> {
    page: &'a Page,
    /// The expression for the page's table.
    table: String,
    lines: Vec<String>,
}

impl<'a> File<'a> {
    fn of(page: &'a Page) -> String {
        // The `_` keeps `require` from resolving to this file.
        let lines = [MARKER, "---@meta _", ""].map(String::from).into();
        let mut file = Self { page, table: names::expression(&page.path), lines };
        match &page.subject {
            Subject::Class { base } => file.class(base.as_deref()),
            Subject::Module => file.module(),
            Subject::Enum { constants, scoped, is_flags } => file.enumeration(constants, *scoped, *is_flags),
            Subject::Table => file.plain_table(&page.name, &page.doc, &page.members.variables),
            Subject::Variants(variants) => file.variants(variants),
        }
        file.lines.join("\n").trim_end().to_owned() + "\n"
    }

    fn line(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    /// Ends a declaration.
    fn last_line(&mut self, line: impl Into<String>) {
        self.lines.extend([line.into(), String::new()]);
    }

    fn doc(&mut self, doc: &str) {
        for line in doc.lines() {
            // These would start an annotation or continue an alias, even in a code block.
            let escape = if line.trim_start().starts_with(['@', '|']) { "\\" } else { "" };
            let (indent, text) = line.split_at(line.len() - line.trim_start().len());
            self.line(format!("--- {indent}{escape}{text}").trim_end());
        }
    }

    /// The class and its table are one type, so that methods which scripts add to the table reach objects. A second
    /// type on the same table holds the constructors, where subclasses and objects do not see them.
    fn class(&mut self, base: Option<&str>) {
        let Page { name, doc, members, .. } = self.page;
        self.doc(doc);
        // With `userdata` for a root, the language server would accept any class in place of any other.
        self.line(format!("---@class {name}{}", base.map_or_default(|base| format!(": {base}"))));
        self.fields(&members.variables);
        members.operators.iter().for_each(|operator| self.operator(operator));
        self.last_line(format!("{} = {{}}", self.table));

        let (constructors, others): (Vec<_>, Vec<_>) =
            members.functions.iter().partition(|it| matches!(it.style, Style::Constructor | Style::ClassCall));
        self.assignments(&self.table.clone(), members.variables.iter().filter(|it| it.may_be_left_out));
        others.into_iter().for_each(|function| self.function(function));
        // Last, or the methods' `self` would have this type, and `Class.method(object)` would be reported.
        if !constructors.is_empty() {
            // No page's name has a hyphen.
            self.line(format!("---@class {name}-class: {name}"));
            constructors.into_iter().for_each(|constructor| self.constructor(constructor));
            self.last_line(format!("{} = {{}}", self.table));
        }
    }

    fn module(&mut self) {
        if !self.table.is_empty() && !STANDARD_TABLES.contains(&self.table.as_str()) {
            self.own_table(&self.page.doc);
        }
        self.module_members();
    }

    fn own_table(&mut self, doc: &str) {
        self.doc(doc);
        let suffix = if matches!(self.page.subject, Subject::Module) { "" } else { "-table" };
        self.line(format!("---@class {}{suffix}", self.page.name));
        self.last_line(format!("{} = {{}}", self.table));
    }

    fn module_members(&mut self) {
        let members = &self.page.members;
        self.assignments(&self.table.clone(), members.variables.iter());
        members.functions.iter().for_each(|function| self.function(function));
    }

    fn enumeration(&mut self, constants: &[Constant], scoped: bool, is_flags: bool) {
        let Page { name, doc, .. } = self.page;
        self.doc(doc);
        if is_flags || constants.iter().any(|it| i64::try_from(it.value).is_err()) {
            self.last_line(format!("---@alias {name} integer"));
        } else {
            self.line(format!("---@alias {name}"));
            for constant in constants {
                self.line(format!("---| {} # {}", constant.value, names::index(&self.table, &constant.name)));
            }
            self.line("");
        }
        if scoped {
            self.own_table(doc);
        }
        for constant in constants {
            self.doc(&constant.doc);
            self.line(format!("---@type {name}"));
            self.last_line(format!("{} = {}", names::index(&self.table, &constant.name), constant.value));
        }
        self.module_members();
    }

    fn plain_table(&mut self, name: &str, doc: &str, keys: &[Variable]) {
        self.doc(doc);
        self.line(format!("---@class {name}"));
        self.fields(keys);
        if keys.iter().any(|key| key.may_be_left_out) {
            self.line("local keys = {}");
        }
        self.line("");
        self.assignments("keys", keys.iter().filter(|key| key.may_be_left_out));
    }

    fn variants(&mut self, variants: &[Variant]) {
        self.doc(&self.page.doc);
        self.line(format!("---@alias {}", self.page.name));
        let shorthands = variants.iter().filter_map(|variant| variant.shorthand.map(names::quoted));
        for choice in variants.iter().map(|variant| variant.name.clone()).chain(shorthands) {
            self.line(format!("---| {choice}"));
        }
        self.line("");
        for variant in variants {
            // A chunk can have only 200 locals at once.
            let has_local = variant.keys.iter().any(|key| key.may_be_left_out);
            self.lines.extend(has_local.then(|| "do".to_owned()));
            self.plain_table(&variant.name, &variant.doc, &variant.keys);
            if has_local {
                self.last_line("end");
            }
        }
    }

    fn fields(&mut self, variables: &[Variable]) {
        for variable in variables.iter().filter(|it| !it.may_be_left_out) {
            self.doc(&variable.doc);
            self.line(match &variable.key {
                Key::Name(name) => format!("---@field {} {}", names::key(name), variable.ty),
                Key::Index(ty) => format!("---@field [{ty}] {}", variable.ty),
            });
        }
    }

    /// Unlike `@field`, this lets a table constructor lack the key without making each read possibly nil.
    fn assignments<'v>(&mut self, table: &str, variables: impl Iterator<Item = &'v Variable>) {
        for variable in variables {
            let Key::Name(name) = variable.key else { continue };
            self.doc(&variable.doc);
            self.line(format!("---@type {}", variable.ty));
            self.last_line(format!("{} = nil", names::index(table, name)));
        }
    }

    fn operator(&mut self, Operator { event, operand, result, .. }: &Operator) {
        let operand = operand.as_ref().map_or_default(|ty| format!("({ty})"));
        let line = format!("---@operator {event}{operand}: {result}");
        // The language server has no annotation for these, and none for the side that the object is on.
        if !["eq", "lt", "le", "tostring"].contains(event) && !self.lines.contains(&line) {
            self.line(line);
        }
    }

    fn constructor(&mut self, function: &Function) {
        for signature in &function.overloads {
            if function.style == Style::ClassCall {
                self.line(format!("---@overload {}", function_type(None, signature)));
                continue;
            }
            self.doc(&signature.doc_with_defaults());
            for this in [Some(self.page.name.as_str()), None] {
                self.line(format!("---@field {} {}", names::key(function.name), function_type(this, signature)));
            }
        }
    }

    fn function(&mut self, function: &Function) {
        for signature in &function.overloads {
            self.definition(function.name, signature, function.style != Style::Free);
            // With `@overload` here, the language server would miscount the parameters of the other overloads.
            if function.style == Style::Static {
                self.definition(function.name, signature, false);
            }
        }
    }

    fn definition(&mut self, name: &str, signature: &Signature, has_self: bool) {
        let by_colon = has_self && !signature.chains && names::is_identifier(name) && self.is_dotted();
        self.doc(&signature.doc);
        self.annotations(signature, has_self && !by_colon);
        let this = (has_self && !by_colon).then(|| "self".to_owned());
        let parameters = list(this.into_iter().chain(signature.parameters.iter().map(|it| it.name.clone())));
        let place = names::index(&self.table, name);
        self.last_line(if by_colon {
            format!("function {}:{name}({parameters}) end", self.table)
        } else if place.contains('[') {
            format!("{place} = function({parameters}) end")
        } else {
            format!("function {place}({parameters}) end")
        });
    }

    /// Whether a `function` statement can name the page's table.
    fn is_dotted(&self) -> bool {
        !self.table.contains('[')
    }

    fn annotations(&mut self, signature: &Signature, names_self: bool) {
        if signature.is_async {
            self.line("---@async");
        }
        if signature.is_generic {
            self.line("---@generic T");
        }
        if signature.chains {
            // `@return self` would forget a subclass.
            self.line("---@generic Self");
            self.line("---@param self Self");
        } else if names_self {
            self.line(format!("---@param self {}", self.page.name));
        }
        for parameter in &signature.parameters {
            let note = parameter.default.map(|_| format!(" # {}", default_note(parameter.default)));
            self.line(format!("---@param {} {}{}", parameter.label(), parameter.ty, note.unwrap_or_default()));
        }
        for result in &signature.results {
            self.line(format!("---@return {}{}", result.ty, if result.repeats { " ..." } else { "" }));
        }
        if signature.chains {
            self.line("---@return Self");
        }
    }
}

fn function_type(this: Option<&str>, signature: &Signature) -> String {
    format!("fun({}){}", parameter_list(this, &signature.parameters), results_suffix(&signature.results))
}
