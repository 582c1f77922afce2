//! What the runtime itself gives to scripts. It has no descriptors.

use super::model::{Function, Page, Parameter, Path, Returned, Signature, Style, Subject, Variable};

/// The name of the page for the globals.
pub(super) const GLOBALS: &str = "_G";

/// A name, the parameters as `name: type`, the result if there is one, and the doc.
type Row = (&'static str, &'static [&'static str], &'static str, &'static str);

#[rustfmt::skip]
const TOLUA: [Row; 10] = [
    ("type", &["value: any"], "string", "An object's type name, `class T` for a class table, else the Lua type."),
    ("cast", &["value: any", "type_name: string"], "any", "The same object if it is of that type, else nil."),
    ("takeownership", &["object: any"], "boolean", "Lets Lua collect the object. Says whether ownership moved."),
    ("releaseownership", &["object: any"], "boolean", "Stops Lua collecting the object. Says whether ownership moved."),
    ("setpeer", &["object: any", "peer?: table"], "", "Replaces the table that holds the object's own Lua fields."),
    ("getpeer", &["object: any"], "table|nil", "The table of the object's own Lua fields; nil until the first write."),
    ("inherit", &["stand_in: table", "object: any"], "", "Lets a table pass as the object."),
    ("isnull", &["value: any"], "boolean", "True for a dead object, and for anything that is not a userdata."),
    ("iskindof", &["value: any", "type_name: string"], "boolean", "Whether it is of that native type or a subclass."),
    ("getcfunction", &["value: any", "name: string"], "function|nil",
        "The native method of an object or a class, whatever a script has put in its place."),
];

// `class` gives `any` because the language server cannot derive a class from a value, and any other type would make it
// report each inherited method.
#[rustfmt::skip]
const HELPERS: [Row; 4] = [
    ("class", &["name: string", "...: table|function|nil"], "any",
        "Declares a class from Lua bases, searched left to right, and at most one factory or native class."),
    ("iskindof", &["value: any", "name: string"], "boolean",
        "Whether an instance or a class is, or descends from, that Lua class or native type."),
    ("handler", &["object: any", "method: function"], "function", "Binds `object` as the first argument of `method`."),
    ("clone", &["value: T"], "T", "Copies a table deeply, keeping cycles. Metatables, userdata and classes are shared."),
];

const METHODS: [Row; 4] = [
    ("delete", &[], "", "Destroys the object now."),
    ("retain", &[], "", "Keeps the object alive until `release()`."),
    ("release", &[], "", "Undoes one `retain()`."),
    ("getReferenceCount", &[], "integer", "How many holders keep the object alive."),
];

const CLASS_KEYS: [(&str, &str, &str); 6] = [
    ("new", "fun(...: any): any", "Makes an instance. The arguments go to the factory, then to `ctor`."),
    ("create", "fun(self: any, ...: any): any", "`new`, called with a colon."),
    ("ctor", "function", "Initializes an instance. It calls its bases' `ctor` itself."),
    ("super", "any", "The first Lua base, else the native one."),
    ("class", "any", "An instance's class."),
    ("__cname", "string", "The name that was given to `class`."),
];

fn signature(&(_, parameters, result, doc): &Row) -> Signature {
    let parameters = parameters.iter().filter_map(|it| it.split_once(": ")).map(|(name, ty)| Parameter {
        name: name.trim_end_matches('?').to_owned(),
        ty: ty.to_owned(),
        is_optional: name.ends_with('?'),
        default: None,
    });
    let results = (!result.is_empty()).then(|| Returned { ty: result.to_owned(), repeats: false });
    Signature {
        parameters: parameters.collect(),
        results: results.into_iter().collect(),
        doc: doc.to_owned(),
        is_generic: result == "T",
        ..Signature::default()
    }
}

/// A method that the runtime adds to a class.
pub(super) fn method(name: &str) -> Signature {
    METHODS.iter().find(|row| row.0 == name).map_or_default(signature)
}

fn module(name: &str, path: Path, doc: &str, rows: &[Row]) -> Page {
    let mut page = Page::new(name.to_owned(), path, doc.to_owned(), Subject::Module);
    let function = |row: &Row| Function { name: row.0, style: Style::Free, overloads: vec![signature(row)] };
    page.members.functions = rows.iter().map(function).collect();
    page
}

pub(super) fn pages(class_helpers: bool) -> Vec<Page> {
    let tolua = module("tolua", vec!["tolua"], "Functions that work on any bound object.", &TOLUA);
    if !class_helpers {
        return vec![tolua];
    }
    let doc = "What `class` makes. Name it as a base in an annotation to have a script's class checked.";
    let mut class = Page::new("tolua.Class".to_owned(), Path::new(), doc.to_owned(), Subject::Table);
    class.members.variables = CLASS_KEYS.map(|(name, ty, doc)| Variable::named(name, ty.into(), doc.into())).into();
    vec![tolua, module(GLOBALS, Path::new(), "", &HELPERS), class]
}
