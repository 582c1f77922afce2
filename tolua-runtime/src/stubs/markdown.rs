//! Writes pages as one Markdown document.

use super::model::{Constant, Function, Key, Page, Signature, Style, Subject, Variable, Variant};
use super::names;
use super::text::code;
use super::types::{parameter_list, results_suffix};

pub(crate) fn reference(pages: &[Page]) -> String {
    let contents: Vec<_> = pages.iter().map(|page| format!("- {} ({})", link(&page.name), noun(page))).collect();
    let mut document = Document(vec!["# Lua API reference".to_owned(), contents.join("\n")]);
    pages.iter().for_each(|page| document.page(page));
    document.0.join("\n\n") + "\n"
}

fn link(page: &str) -> String {
    format!("[{}](#{page})", code(page))
}

fn noun(page: &Page) -> &'static str {
    match page.subject {
        Subject::Class { .. } => "class",
        Subject::Module if page.path.is_empty() => "globals",
        Subject::Module => "module",
        Subject::Enum { is_flags: true, .. } => "flags",
        Subject::Enum { .. } => "enum",
        Subject::Table => "table",
        Subject::Variants(_) => "tagged table",
    }
}

/// Its blocks.
struct Document(Vec<String>);

impl Document {
    fn page(&mut self, page: &Page) {
        let (name, members, table) = (&page.name, &page.members, names::expression(&page.path));
        self.0.push(format!("<a id=\"{name}\"></a>"));
        self.0.push(format!("## {} ({})", code(name), noun(page)));
        self.0.extend(Some(page.doc.clone()).filter(|doc| !doc.is_empty()));
        match &page.subject {
            Subject::Class { base } => {
                self.0.extend((table != *name).then(|| format!("Its table is {}.", code(&table))));
                self.0.extend(base.iter().map(|base| format!("Inherits from {}.", link(base))));
            }
            Subject::Enum { constants, .. } => {
                let constant = |Constant { name, value, doc }: &Constant| {
                    item(&format!("{} = {value}", names::index(&table, name)), doc)
                };
                self.section("Constants", constants.iter().map(constant));
            }
            Subject::Variants(variants) => variants.iter().for_each(|variant| self.variant(variant)),
            Subject::Module | Subject::Table => {}
        }
        self.section("Fields", members.variables.iter().map(variable));
        let table = table.as_str();
        for (title, styles) in [
            ("Constructors", &[Style::Constructor, Style::ClassCall][..]),
            ("Functions", &[Style::Free, Style::Static]),
            ("Methods", &[Style::Method]),
        ] {
            let functions = members.functions.iter().filter(|it| styles.contains(&it.style));
            self.section(title, functions.flat_map(|it| it.overloads.iter().map(move |each| call(table, it, each))));
        }
        let operators = members.operators.iter();
        self.section("Operators", operators.map(|it| item(&format!("{}: {}", it.usage(name), it.result), &it.doc)));
    }

    fn variant(&mut self, variant: &Variant) {
        self.0.push(format!("### {}", code(&variant.name)));
        self.0.extend(Some(variant.doc.clone()).filter(|doc| !doc.is_empty()));
        self.0.extend(variant.shorthand.map(|name| format!("May be given as {}.", code(&names::quoted(name)))));
        self.0.extend(variant.keys.iter().map(variable));
    }

    fn section(&mut self, title: &str, items: impl Iterator<Item = String>) {
        let mut items = items.peekable();
        self.0.extend(items.peek().map(|_| format!("### {title}")));
        self.0.extend(items);
    }
}

/// A list item, with the doc inside it.
fn item(declaration: &str, doc: &str) -> String {
    let doc = doc.lines().map(|line| format!("\n  {line}").trim_end_matches(' ').to_owned()).collect::<String>();
    format!("- {}{}{doc}", code(declaration), if doc.is_empty() { "" } else { "\n" })
}

fn variable(Variable { key, ty, doc, .. }: &Variable) -> String {
    match key {
        Key::Name(name) => item(&format!("{}: {ty}", names::key(name)), doc),
        Key::Index(index) => item(&format!("[{index}]: {ty}"), doc),
    }
}

fn call(table: &str, function: &Function, signature: &Signature) -> String {
    let owner = if function.style == Style::Method { "object" } else { table };
    let (callee, this) = match function.style {
        Style::ClassCall => (table.to_owned(), None),
        Style::Free => (names::index(table, function.name), None),
        _ if names::is_identifier(function.name) => (format!("{owner}:{}", function.name), None),
        style => (names::index(owner, function.name), (style == Style::Method).then_some(table)),
    };
    let results = if signature.chains { ": self".to_owned() } else { results_suffix(&signature.results) };
    item(&format!("{callee}({}){results}", parameter_list(this, &signature.parameters)), &signature.doc_with_defaults())
}
