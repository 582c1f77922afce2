//! A struct or an enum with `#[derive(LuaClass)]`.

use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Fields, Member, parse_quote};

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
            Body::Record { tag: None, shapes: vec![shape(&data.fields, case, errors)] }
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
    let (ident, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    let remote = options.ty("remote").cloned();
    let module = options.text("module").map_or_else(|| Name::fixed("", ident.span()), Name::literal);
    Declaration {
        runtime: runtime(&options),
        instances: instances::instances(&options, &input.generics, &parse_quote!(#ident #arguments), true, errors),
        name: Name::of(
            &options,
            remote.as_ref().and_then(types::last_segment).map_or(ident, |it| &it.ident),
            Case::AsWritten,
        ),
        type_name: options.text("type_name").map(Name::literal),
        scope: options.ty("in_class").map_or(Scope::Module(module), |class| Scope::Class(Box::new(class.clone()))),
        mlua_traits: remote.is_none() && !options.has("no_mlua_traits"),
        remote,
        doc: doc(&input.attrs),
        body,
    }
}

fn prefix(options: &Options<'_>) -> String {
    options.text("prefix").map(syn::LitStr::value).unwrap_or_default()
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
        index_base: index_base(options, errors),
        on_change: options.expression("on_change").cloned(),
        default: default(options),
        doc: doc(&syntax.attrs),
    }
}

/// Every field of a table crosses unless it is skipped: leaving out the private ones would lose data.
fn shape(fields: &Fields, case: Case, errors: &Errors) -> Shape {
    let mut shape = Shape { variant: None, fields: Vec::new(), hidden: Vec::new() };
    for (syntax, member) in fields.iter().zip(fields.members()) {
        let mut options = Options::of_attributes(&syntax.attrs, Place::Field, errors);
        for option in ["readonly", "base", "second_base", "on_change", "index_base"] {
            options.forbid(option, &format!("`{option}` is for a class's field; this type crosses as a plain table"));
        }
        if options.has("skip") {
            shape.hidden.push((member, syntax.ty.clone()));
        } else {
            shape.fields.push(field(syntax, member, fields.len() == 1, &options, case, errors));
        }
    }
    shape
}

fn class(input: &DeriveInput, fields: &Fields, options: &mut Options<'_>, case: Case, errors: &Errors) -> Class {
    let (class_index_base, from_table) = (index_base(options, errors), options.has("from_table"));
    let (mut base, mut exposed) = (None, Vec::new());
    let mut table = Shape { variant: None, fields: Vec::new(), hidden: Vec::new() };
    for (syntax, member) in fields.iter().zip(fields.members()) {
        let mut own = Options::of_attributes(&syntax.attrs, Place::Field, errors);
        if !from_table {
            own.forbid("default", "`default` on a field is for a `table` struct, or a `value` class with `from_table`");
        }
        let base_fault = match () {
            () if options.has("value") => {
                Some("a `value` class cannot have a base; remove `value`, or expose this as a field")
            }
            () if options.has("remote") => Some("a `remote` class cannot have a base"),
            () if base.is_some() => {
                Some("a class has one `base`; mark this one `second_base`, and scripts reach it as a field")
            }
            () if types::is_named(types::payload(&syntax.ty), &["Self", &input.ident.to_string()]) => {
                Some("a class cannot be its own base")
            }
            () => None,
        };
        base_fault.into_iter().for_each(|fault| own.forbid("base", fault));
        if own.has("base") {
            options.forbid("refcounted", "`refcounted` goes on the root class, and its subclasses follow it");
            base = Some((member, syntax.ty.clone()));
        } else if own.exposes(is_public(&syntax.vis)) {
            let parse = |errors| field(syntax, member.clone(), fields.len() == 1, &own, case, errors);
            let parsed = parse(errors);
            exposed.push(Field { index_base: parsed.index_base.or(class_index_base), ..parsed });
            if !own.has("readonly") {
                table.fields.push(parse(&Errors::default()));
                continue;
            }
            table.hidden.push((member, syntax.ty.clone()));
        } else {
            table.hidden.push((member, syntax.ty.clone()));
        }
    }
    let ownership = match () {
        () if options.has("value") => Ownership::Value,
        () if options.has("refcounted") => Ownership::Counted,
        () => Ownership::Shared,
    };
    let operators = operators::operators(options, errors);
    Class {
        ownership,
        sealed: options.has("sealed"),
        case,
        base,
        fields: exposed,
        operators,
        from_table: from_table.then_some(table),
    }
}

fn enumeration(data: &DataEnum, options: &mut Options<'_>, case: Case, errors: &Errors) -> Body {
    if data.variants.is_empty() {
        errors.at(data.enum_token, "an enum with no variants has no values to give to Lua");
    }
    let name = |variant: &syn::Variant| {
        Name::of(&Options::of_attributes(&variant.attrs, Place::Variant, errors), &variant.ident, case)
    };
    if data.variants.is_empty()
        || (!options.has("tag") && data.variants.iter().all(|variant| variant.fields.is_empty()))
    {
        let prefixed = |name: Name| Name { text: prefix(options) + &name.text, ..name };
        let variants = data.variants.iter().map(|variant| (variant.ident.clone(), prefixed(name(variant)))).collect();
        return Body::Enum { variants, scoped: options.has("scoped") };
    }
    for option in ["prefix", "scoped"] {
        options.forbid(option, &format!("`{option}` is for an enum of constants; this one crosses as a table"));
    }
    // `rename_all` is for the variants. Their fields follow it only where it is a style for fields.
    let field_case = if case == Case::Camel { case } else { Case::AsWritten };
    let shapes = data.variants.iter().map(|variant| Shape {
        variant: Some((variant.ident.clone(), name(variant))),
        ..shape(&variant.fields, field_case, errors)
    });
    let tag = options.text("tag").map_or_else(|| Name::fixed("kind", data.enum_token.span), Name::literal);
    Body::Record { tag: Some(tag), shapes: shapes.collect() }
}
