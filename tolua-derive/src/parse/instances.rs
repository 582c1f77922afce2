//! The concrete types of a generic item.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{GenericArgument, GenericParam, Generics, Ident, Token, Type};

use crate::errors::Errors;
use crate::model::Instance;
use crate::names::Name;
use crate::options::Options;
use crate::types;

/// The value of each generic parameter.
type Values = Vec<(Ident, TokenStream)>;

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
    if let Some(lifetime) = lifetime(generics, pattern) {
        errors.at(
            lifetime,
            "a type with a lifetime cannot be bound, because a script may keep it for ever; make it own its data",
        );
        return Vec::new();
    } else if generics.params.is_empty() {
        if let Some(span) = options.span("instances") {
            errors.at_span(span, "`instances` is for a generic item, and this one has no type parameters");
        }
        return vec![Instance { ty: pattern.clone(), aliases: quote!(), name: None }];
    } else if !options.mentions("instances") {
        let example = example(generics, pattern, named);
        errors.at(&generics.params, format!("Lua has no generics; list the types to bind, as in `{example}`"));
    }
    let mut instances: Vec<Instance> = Vec::new();
    for (name, ty) in options.list("instances", parse_one) {
        let written = types::text(&ty);
        match aliases(generics, pattern, &ty) {
            Err(fault) => errors.at(&ty, fault),
            Ok(_) if instances.iter().any(|it| types::text(&it.ty) == written) => {
                errors.at(&ty, format!("`{written}` is listed twice; keep one"));
            }
            Ok(aliases) => {
                match (&name, named) {
                    (None, true) => errors.at(&ty, format!("an instance needs a Lua name: `Name = {written}`")),
                    (Some(name), false) => errors.at(name, "the derive names the instances; list only the types here"),
                    _ => {}
                }
                let name = name.map(|name| Name::fixed(name.unraw().to_string(), name.span()));
                instances.push(Instance { ty, aliases, name });
            }
        }
    }
    instances
}

/// A lifetime that is declared, or is left to inference as in `impl Cursor<'_>`.
fn lifetime<'a>(generics: &'a Generics, pattern: &'a Type) -> Option<&'a syn::Lifetime> {
    let mut arguments = types::last_segment(pattern).into_iter().flat_map(types::arguments);
    let inferred = arguments.find_map(|argument| match argument {
        GenericArgument::Lifetime(lifetime) if lifetime.ident == "_" => Some(lifetime),
        _ => None,
    });
    generics.lifetimes().next().map(|it| &it.lifetime).or(inferred)
}

fn example(generics: &Generics, pattern: &Type, named: bool) -> String {
    let kinds = generics.type_params().map(|it| (it.ident.clone(), quote!(i32)));
    let values = kinds.chain(generics.const_params().map(|it| (it.ident.clone(), quote!(4)))).collect();
    let instance = types::text(&substituted(pattern, &values));
    match types::last_segment(pattern).filter(|_| named) {
        Some(segment) => format!("#[lua(instances(My{} = {instance}))]", segment.ident.unraw()),
        None => format!("#[lua_methods(instances({instance}))]"),
    }
}

/// Items that give the generic parameters the values that make `pattern` into `instance`. It goes by how the two are
/// written, so that a namesake from another module is never taken for the item's type.
fn aliases(generics: &Generics, pattern: &Type, instance: &Type) -> Result<TokenStream, String> {
    let types = generics.type_params().map(|it| &it.ident);
    let parameters: Vec<_> = types.chain(generics.const_params().map(|it| &it.ident)).collect();
    if let Some(open) = types::find(instance, |ty| parameters.iter().any(|it| **it == types::text(ty))) {
        return Err(format!("an instance is a concrete type; put one in place of `{}`", types::text(&open)));
    }
    let mut values = Values::new();
    gather(&parameters, pattern, instance, &mut values);
    let alias = |parameter: &GenericParam| {
        let (ident, item) = match parameter {
            GenericParam::Type(syn::TypeParam { ident, .. }) => (ident, quote!(type #ident)),
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => (ident, quote!(const #ident: #ty)),
            GenericParam::Lifetime(_) => return None,
        };
        let (_, value) = values.iter().find(|(name, _)| name == ident)?;
        Some(quote!(#[allow(dead_code, unused_braces)] #item = #value;))
    };
    let spelling = |tokens: TokenStream| {
        tokens.to_string().replace(char::is_whitespace, "").replace(",>", ">").replace("::<", "<")
    };
    let matches = spelling(substituted(pattern, &values)) == spelling(instance.to_token_stream());
    generics.params.iter().map(alias).collect::<Option<_>>().filter(|_| matches).ok_or_else(|| {
        format!(
            "this is not an instance of `{}`; write that type, with a value for each parameter",
            types::text(pattern)
        )
    })
}

/// Notes what `instance` has in each place where `pattern` has a parameter.
fn gather(parameters: &[&Ident], pattern: &Type, instance: &Type, values: &mut Values) {
    let arguments = |ty| types::last_segment(ty).into_iter().flat_map(types::arguments);
    for (formal, actual) in arguments(pattern).zip(arguments(instance)) {
        if let Some(&parameter) = parameters.iter().find(|it| ***it == types::text(formal)) {
            values.push((parameter.clone(), actual.to_token_stream()));
        } else if let (GenericArgument::Type(formal), GenericArgument::Type(actual)) = (formal, actual) {
            gather(parameters, formal, actual, values);
        }
    }
}

fn substituted(pattern: &Type, values: &Values) -> TokenStream {
    types::map_tokens(pattern, &|token| {
        let value = values.iter().find(|(name, _)| matches!(&token, TokenTree::Ident(ident) if ident == name));
        value.map_or_else(|| token.into(), |(_, value)| value.clone())
    })
}
