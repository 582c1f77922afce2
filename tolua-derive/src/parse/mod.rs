//! From syntax to the model.

mod block;
mod closed;
mod conditional;
mod declaration;
mod function;
mod handle_method;
mod instances;
mod module;
mod operators;

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Attribute, Expr, Ident, Meta, Visibility, parse_quote_spanned};

pub use self::block::block;
pub use self::declaration::declaration;
pub use self::module::module;
use crate::options::Options;

/// The path of the runtime crate, under whatever name the user's manifest gives it.
pub fn runtime(options: &Options<'_>) -> TokenStream {
    options.ty("crate").map_or_else(
        || {
            let name = if let Ok(FoundCrate::Name(name)) = crate_name("tolua-runtime") {
                name
            } else {
                "tolua_runtime".to_owned()
            };
            let name = Ident::new(&name, Span::call_site());
            quote!(::#name)
        },
        ToTokens::to_token_stream,
    )
}

/// An expression for the doc comment, whose lines may be macro calls.
fn doc(attributes: &[Attribute]) -> TokenStream {
    let lines: Vec<_> = attributes
        .iter()
        .filter_map(|attribute| match &attribute.meta {
            Meta::NameValue(pair) if pair.path.is_ident("doc") => Some(&pair.value),
            _ => None,
        })
        .collect();
    if lines.is_empty() { quote!("") } else { quote!(::core::concat!(#(#lines, "\n"),*)) }
}

fn conditions(attributes: &[Attribute]) -> TokenStream {
    attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).map(ToTokens::to_token_stream).collect()
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

/// The `default` option; alone, it means the type's own.
fn default(options: &Options<'_>) -> Option<Expr> {
    let span = options.span("default")?;
    Some(
        options
            .expression("default")
            .cloned()
            .unwrap_or_else(|| parse_quote_spanned!(span=> ::core::default::Default::default())),
    )
}
