//! An `impl` block with `#[lua_methods]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Ident, ImplItem, ItemImpl, Type};

use super::conditional::take_variants;
use super::function::Context;
use super::handle_method::handle_method;
use super::{closed, instances, is_public, runtime};
use crate::errors::Errors;
use crate::model::{Block, Dispatch, Function};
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
        is_final: closed::are_inert(&item.attrs),
        errors,
    };
    let in_trait = item.trait_.is_some();
    // In generic code a bound decides what a method or an operator is, even for a float.
    let is_plain = context.is_final && item.generics.type_params().next().is_none();
    let (mut functions, mut handle_methods) = (Vec::new(), Vec::new());
    for member in &mut item.items {
        match member {
            ImplItem::Fn(function) => {
                for (it, cfg) in take_variants(function) {
                    let is_public = in_trait || is_public(&it.vis);
                    let bound = errors.under(&cfg, || context.function(&it.attrs, is_public, &it.sig, &cfg));
                    handle_methods.extend(errors.under(&cfg, || handle_method(&context, &it, &cfg, bound.as_ref())));
                    functions.extend(
                        bound.map(|bound| Function {
                            closed_if: closed::claims(&it.attrs, &it.sig, &it.block, bound.receiver.is_some())
                                .filter(|_| is_plain),
                            ..bound
                        }),
                    );
                }
            }
            ImplItem::Const(constant) => functions.extend(take_variants(constant).iter().filter_map(|(it, cfg)| {
                errors
                    .under(cfg, || context.constant(&it.attrs, in_trait || is_public(&it.vis), &it.ident, &it.ty, cfg))
            })),
            _ => {}
        }
    }
    if in_trait || !item.generics.params.is_empty() {
        for method in handle_methods.drain(..).filter(|method| !matches!(method.dispatch, Dispatch::Direct)) {
            errors
                .at(&method.signature.ident, "a virtual method goes in an `impl` block with no trait and no generics");
        }
    }
    Block {
        handle_trait: handle_trait(&options, &class, errors),
        handle_methods,
        runtime: runtime(&options),
        instances: instances::instances(&options, &item.generics, &class, false, errors),
        functions,
    }
}

fn handle_trait(options: &Options<'_>, class: &Type, errors: &Errors) -> Ident {
    let named = options.text("handle_trait").and_then(|name| {
        name.parse().map_err(|_| errors.at(name, "`handle_trait` names a Rust trait, so it must be an identifier")).ok()
    });
    named.unwrap_or_else(|| {
        types::last_segment(class).map_or_else(|| format_ident!("Ext"), |it| format_ident!("{}Ext", it.ident))
    })
}
