//! A struct or an enum with `#[derive(LuaClass)]`.

use proc_macro2::TokenTree;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Data, DataEnum, DeriveInput, Fields, Member, Type, parse_quote};

use super::{default, doc, instances, is_public, operators, runtime};
use crate::errors::Errors;
use crate::model::{Body, Class, Declaration, Field, Ownership, Scope, Shape};
use crate::names::{Case, Name};
use crate::options::{Options, Place};
use crate::types;

pub fn declaration(input: &DeriveInput, errors: &Errors) -> Declaration {
    let place = if matches!(input.data, Data::Enum(_)) { Place::Enum } else { Place::Struct };
    let mut options = Options::of_attributes(&input.attrs, place, errors);
    let case = Case::of(&options, errors).unwrap_or(Case::AsWritten);
    let body = match &input.data {
        Data::Enum(data) => enumeration(data, &mut options, case, errors),
        Data::Struct(_) if options.has("flags") => {
            Body::Flags { prefix: prefix(&options), scoped: options.has("scoped") }
        }
        Data::Struct(data) if options.has("table") => {
            Body::Record { tag: None, shapes: vec![shape(&data.fields, is_packed(&input.attrs), case, errors)] }
        }
        Data::Struct(data) => Body::Class(Box::new(class(input, &data.fields, &mut options, case, errors))),
        Data::Union(data) => {
            errors.at(
                data.union_token,
                "a union cannot be bound, because reading its fields is unsafe; wrap it in a struct",
            );
            Body::Class(Box::new(class(input, &Fields::Unit, &mut options, case, errors)))
        }
    };
    if options.ty("in_class").is_some_and(|class| is_itself(class, input)) {
        options.forbid("in_class", "a type cannot go inside itself; name another class, or use `module`");
    }
    let (ident, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    let mut instances = instances::instances(&options, &input.generics, &parse_quote!(#ident #arguments), true, errors);
    if let Some(tail) = unsized_tail(input) {
        errors.at(tail, "a bound struct needs a size; keep this field in a `Box`, a `Vec` or a `String`");
        instances.clear();
    } else if contains_itself(input) {
        // The compiler reports this, and would again for each use of the type's layout.
        instances.clear();
    }
    let remote = options.ty("remote").cloned();
    let module = options.text("module").map_or_else(|| Name::fixed("", ident.span()), Name::literal);
    Declaration {
        runtime: runtime(&options),
        instances,
        name: Name::of(
            &options,
            remote.as_ref().and_then(types::last_segment).map_or(ident, |it| &it.ident),
            Case::AsWritten,
        ),
        type_name: options.text("type_name").map(Name::literal),
        scope: options.ty("in_class").map_or(Scope::Module(module), |class| Scope::Class(Box::new(class.clone()))),
        mlua_traits: remote.is_none() && !options.has("no_mlua_traits"),
        external_size: options.expression("external_size").cloned(),
        remote,
        doc: doc(&input.attrs),
        body,
    }
}

fn unsized_tail(input: &DeriveInput) -> Option<&Type> {
    let Data::Struct(data) = &input.data else { return None };
    let tail = &data.fields.iter().next_back()?.ty;
    (matches!(types::bare(tail), Type::Slice(_) | Type::TraitObject(_)) || types::text(tail) == "str").then_some(tail)
}

fn contains_itself(input: &DeriveInput) -> bool {
    matches!(&input.data, Data::Struct(data) if data.fields.iter().any(|field| is_itself(&field.ty, input)))
}

fn is_itself(ty: &Type, input: &DeriveInput) -> bool {
    ["Self", &input.ident.to_string()].contains(&types::text(ty).as_str())
}

/// Whether the struct is packed to single bytes.
fn is_packed(attributes: &[Attribute]) -> bool {
    let lists = attributes.iter().filter_map(|it| it.meta.require_list().ok()).filter(|it| it.path.is_ident("repr"));
    let hints: Vec<_> = lists.flat_map(|list| list.tokens.clone()).collect();
    let from_packed = hints.iter().skip_while(|hint| hint.to_string() != "packed");
    match from_packed.take(2).collect::<Vec<_>>()[..] {
        [_, TokenTree::Group(alignment)] => alignment.stream().to_string() == "1",
        ref found => !found.is_empty(),
    }
}

/// Reports a packed field that surely needs alignment. The expansion's reference to it refuses all the others.
fn refuse_unaligned(syntax: &syn::Field, errors: &Errors) -> bool {
    let is_unaligned = types::is_scalar(&syntax.ty) && !types::is_named(&syntax.ty, &["u8", "i8", "bool"]);
    if is_unaligned {
        errors.at(
            &syntax.ty,
            "this field of a packed struct may be unaligned, so scripts cannot reach it in place; remove `packed`, \
             or hide it with `#[lua(skip)]`",
        );
    }
    is_unaligned
}

fn prefix(options: &Options<'_>) -> String {
    options.text("prefix").map_or_default(syn::LitStr::value)
}

fn index_base(options: &Options<'_>, errors: &Errors) -> Option<u8> {
    let written = options.integer("index_base")?;
    let base = written.base10_parse().ok().filter(|base| *base <= 1);
    if base.is_none() {
        errors.at(written, "`index_base` is 0 or 1");
    }
    base
}

/// A tuple struct's only field is called `value`; several are `_0`, `_1` and so on.
fn field(
    syntax: &syn::Field,
    member: Member,
    alone: bool,
    options: &Options<'_>,
    case: Case,
    errors: &Errors,
) -> Field {
    let name = match (&member, options.text("name")) {
        (_, Some(name)) => Name::literal(name),
        (_, None) if options.has("second_base") => {
            let class = types::last_segment(&syntax.ty).map(|segment| segment.ident.unraw().to_string());
            Name::fixed(format!("__{}__", class.unwrap_or_default()), syntax.ty.span())
        }
        (Member::Named(ident), None) => Name::of(options, ident, case),
        (Member::Unnamed(_), None) if alone => Name::fixed("value", syntax.ty.span()),
        (Member::Unnamed(index), None) => Name::fixed(format!("_{}", index.index), syntax.ty.span()),
    };
    Field {
        member,
        ty: syntax.ty.clone(),
        name,
        read_only: options.has("readonly"),
        is_shadowable: options.has("shadowable"),
        is_second_base: options.has("second_base"),
        index_base: index_base(options, errors),
        on_change: options.expression("on_change").cloned(),
        default: default(options),
        doc: doc(&syntax.attrs),
    }
}

/// Every field of a table crosses unless it is skipped: leaving out the private ones would lose data.
fn shape(fields: &Fields, is_packed: bool, case: Case, errors: &Errors) -> Shape {
    let mut shape = Shape::default();
    for (syntax, member) in fields.iter().zip(fields.members()) {
        let mut options = Options::of_attributes(&syntax.attrs, Place::Field, errors);
        for option in ["readonly", "shadowable", "base", "second_base", "on_change", "index_base"] {
            options.forbid(option, &format!("`{option}` is for a class's field; this type crosses as a plain table"));
        }
        if options.has("skip") || (is_packed && refuse_unaligned(syntax, errors)) {
            shape.hidden.push((member, syntax.ty.clone()));
        } else {
            shape.fields.push(field(syntax, member, fields.len() == 1, &options, case, errors));
        }
    }
    shape
}

/// Why a field of type `ty` cannot be the class's base.
fn base_fault(input: &DeriveInput, options: &Options<'_>, ty: &Type, has_base: bool) -> Option<&'static str> {
    let pointers = [types::HANDLES, &["Box", "Rc", "Arc", "Option", "RefCell"]].concat();
    let pointee = types::inside(ty, &pointers);
    if options.has("value") {
        Some("a `value` class cannot have a base; remove `value`, or expose this as a field")
    } else if options.has("remote") {
        Some("a `remote` class cannot have a base; expose this as a field")
    } else if has_base {
        Some("a class has one `base`; mark this one `second_base`, and scripts reach it as a field")
    } else if pointee.is_some_and(|pointee| is_itself(pointee, input)) {
        Some("a class cannot be its own base; to refer to another object, remove `base`")
    } else if pointee.is_some() {
        Some("a base is stored in place; give this field the class's own type, with nothing round it")
    } else {
        None
    }
}

fn class(input: &DeriveInput, fields: &Fields, options: &mut Options<'_>, case: Case, errors: &Errors) -> Class {
    let (class_index_base, is_packed) = (index_base(options, errors), is_packed(&input.attrs));
    let (mut base, mut exposed, mut table) = (None, Vec::new(), Shape::default());
    for (syntax, member) in fields.iter().zip(fields.members()) {
        let mut own = Options::of_attributes(&syntax.attrs, Place::Field, errors);
        if !options.mentions("from_table") && !options.mentions("table") {
            own.forbid("default", "`default` on a field is for a `table` struct, or a `value` class with `from_table`");
        }
        if let Some(fault) = base_fault(input, options, &syntax.ty, base.is_some()) {
            own.forbid("base", fault);
        }
        if own.has("base") {
            options.forbid("refcounted", "`refcounted` goes on the root class, and its subclasses follow it");
            base = Some((member, syntax.ty.clone()));
            continue;
        }
        let is_exposed = own.exposes(is_public(&syntax.vis)) && !(is_packed && refuse_unaligned(syntax, errors));
        let parsed = is_exposed.then(|| field(syntax, member.clone(), fields.len() == 1, &own, case, errors));
        match &parsed {
            Some(field) if !field.read_only => table.fields.push(field.clone()),
            _ => table.hidden.push((member, syntax.ty.clone())),
        }
        exposed.extend(parsed.map(|field| Field { index_base: field.index_base.or(class_index_base), ..field }));
    }
    let ownership = match () {
        () if options.has("value") => Ownership::Value,
        () if options.has("refcounted") => Ownership::Counted,
        () => Ownership::Shared,
    };
    let operators = operators::operators(options, errors);
    Class {
        ownership,
        index_base: class_index_base,
        sealed: options.has("sealed"),
        case,
        base,
        fields: exposed,
        operators,
        from_table: options.has("from_table").then_some(table),
    }
}

fn enumeration(data: &DataEnum, options: &mut Options<'_>, case: Case, errors: &Errors) -> Body {
    if data.variants.is_empty() {
        errors.at(
            data.enum_token,
            "an enum with no variants has no values to give to Lua; add one, or remove the derive",
        );
    }
    let name = |variant: &syn::Variant| {
        Name::of(&Options::of_attributes(&variant.attrs, Place::Variant, errors), &variant.ident, case)
    };
    if data.variants.is_empty()
        || (!options.has("tag") && data.variants.iter().all(|variant| variant.fields.is_empty()))
    {
        let prefixed = |name: Name| Name { text: prefix(options) + &name.text, ..name };
        let variants = data.variants.iter().map(|variant| (variant.ident.clone(), prefixed(name(variant)))).collect();
        let docs = data.variants.iter().map(|variant| doc(&variant.attrs)).collect();
        return Body::Enum { variants, docs, scoped: options.has("scoped") };
    }
    for option in ["prefix", "scoped"] {
        options.forbid(option, &format!("`{option}` is for an enum of constants; this one crosses as a table"));
    }
    // `rename_all` is for the variants. Their fields follow it only where it is a style for fields.
    let field_case = if case == Case::Camel { case } else { Case::AsWritten };
    let shapes = data.variants.iter().map(|variant| Shape {
        variant: Some((variant.ident.clone(), name(variant))),
        doc: Some(doc(&variant.attrs)),
        ..shape(&variant.fields, false, field_case, errors)
    });
    let tag = options.text("tag").map_or_else(|| Name::fixed("kind", data.enum_token.span), Name::literal);
    Body::Record { tag: Some(tag), shapes: shapes.collect() }
}
