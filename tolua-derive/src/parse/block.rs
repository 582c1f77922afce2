//! An `impl` block with `#[lua_methods]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{ImplItem, ItemImpl};

use super::conditional::take_variants;
use super::function::Context;
use super::{instances, is_public, runtime};
use crate::errors::Errors;
use crate::model::Block;
use crate::names::Case;
use crate::options::{Options, Place};
use crate::types;

/// Takes our attributes off the block's items.
pub fn block(options: TokenStream, item: &mut ItemImpl, errors: &Errors) -> Block {
    let options = Options::of_lists([options], Place::Impl, errors);
    let (class, alias) = ((*item.self_ty).clone(), types::self_alias());
    let associated = item
        .items
        .iter()
        .filter_map(|item| if let ImplItem::Type(it) = item { Some((it.ident.clone(), it.ty.clone())) } else { None });
    let context = Context {
        path: item.trait_.as_ref().map_or_else(|| quote!(<#alias>::), |(path, _)| quote!(<#alias as #path>::)),
        class: Some(&class),
        case: Case::AsWritten,
        associated: associated.collect(),
        chain: options.has("chain"),
        errors,
    };
    let in_trait = item.trait_.is_some();
    let mut functions = Vec::new();
    for member in &mut item.items {
        match member {
            ImplItem::Fn(function) => functions.extend(take_variants(function).iter().filter_map(|(it, cfg)| {
                errors.under(cfg, || context.function(&it.attrs, in_trait || is_public(&it.vis), &it.sig, cfg))
            })),
            ImplItem::Const(constant) => functions.extend(take_variants(constant).iter().filter_map(|(it, cfg)| {
                errors
                    .under(cfg, || context.constant(&it.attrs, in_trait || is_public(&it.vis), &it.ident, &it.ty, cfg))
            })),
            _ => {}
        }
    }
    Block {
        runtime: runtime(&options),
        instances: instances::instances(&options, &item.generics, &class, false, errors),
        functions,
    }
}
