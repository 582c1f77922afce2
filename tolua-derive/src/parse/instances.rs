//! The concrete types of a generic item.

use quote::quote;
use syn::parse::ParseStream;
use syn::{GenericArgument, GenericParam, Generics, Ident, Token, Type};

use crate::errors::Errors;
use crate::model::Instance;
use crate::names::Name;
use crate::options::Options;
use crate::types;

fn parse_one(input: ParseStream<'_>) -> syn::Result<(Option<Ident>, Type)> {
    let name = if input.peek2(Token![=]) { Some((input.parse()?, input.parse::<Token![=]>()?).0) } else { None };
    Ok((name, input.parse()?))
}

/// `pattern` is the type as the item writes it, such as `Pool<T>`. A derive's instances need names.
pub fn instances(
    options: &Options<'_>,
    generics: &Generics,
    pattern: &Type,
    named: bool,
    errors: &Errors,
) -> Vec<Instance> {
    if let Some(lifetime) = generics.lifetimes().next() {
        errors.at(
            lifetime,
            "a type with a lifetime cannot be bound, because a script may keep it for ever; make it own its data",
        );
        return Vec::new();
    }
    let Some(span) = options.span("instances") else {
        if generics.params.is_empty() {
            return vec![Instance { ty: pattern.clone(), aliases: quote!(), name: None }];
        }
        let name = types::last_segment(pattern).map(|segment| segment.ident.to_string()).unwrap_or_default();
        let example = if named {
            format!("#[lua(instances(Int{name} = {name}<i32>))]")
        } else {
            format!("#[lua_methods(instances({name}<i32>))]")
        };
        errors.at(&generics.params, format!("Lua has no generics; list the types to bind, as in `{example}`"));
        return Vec::new();
    };
    if generics.params.is_empty() {
        errors.at_span(span, "`instances` is for a generic item, and this one has no type parameters");
        return vec![Instance { ty: pattern.clone(), aliases: quote!(), name: None }];
    }
    let one = |(name, ty): (Option<Ident>, Type)| {
        match (&name, named) {
            (None, true) => errors.at(&ty, format!("an instance needs a Lua name: `Name = {}`", types::text(&ty))),
            (Some(name), false) => errors.at(name, "the derive names the instances; list only the types here"),
            _ => {}
        }
        let aliases = generics.params.iter().map(|parameter| alias(parameter, pattern, &ty)).collect::<Option<_>>();
        if aliases.is_none() {
            errors.at(&ty, format!("this is not an instance of `{}`", types::text(pattern)));
        }
        Some(Instance { aliases: aliases?, name: name.map(|name| Name::fixed(name.to_string(), name.span())), ty })
    };
    options.list("instances", parse_one).into_iter().filter_map(|item| errors.unless_any(|| one(item))?).collect()
}

/// An item that gives `parameter` the value that `instance` has in its place.
fn alias(parameter: &GenericParam, pattern: &Type, instance: &Type) -> Option<proc_macro2::TokenStream> {
    let (pattern, instance) = (types::last_segment(pattern)?, types::last_segment(instance)?);
    let value_of = |ident: &Ident| -> Option<&GenericArgument> {
        let mut pairs =
            types::arguments(pattern).zip(types::arguments(instance)).filter(|_| pattern.ident == instance.ident);
        pairs.find(|(formal, _)| *ident == types::text(formal)).map(|(_, actual)| actual)
    };
    match parameter {
        GenericParam::Type(syn::TypeParam { ident, .. }) => {
            value_of(ident).map(|value| quote!(#[allow(dead_code)] type #ident = #value;))
        }
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
            value_of(ident).map(|value| quote!(#[allow(dead_code)] const #ident: #ty = #value;))
        }
        GenericParam::Lifetime(_) => None,
    }
}
