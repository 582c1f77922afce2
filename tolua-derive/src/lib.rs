//! The macros of `tolua-runtime`, which re-exports and documents them.
//!
//! Each parses its item into a model, checks that, and expands it to descriptors. A part with a mistake is left out
//! and the rest is still expanded, so that one mistake gives one message.

#![forbid(unsafe_code)]

mod check;
mod errors;
mod expand;
mod model;
mod names;
mod options;
mod parse;
mod types;

use proc_macro::TokenStream;
use quote::quote;
use syn::{DeriveInput, Item, parse_macro_input};

use crate::errors::Errors;
use crate::options::{Options, Place};

/// Binds a struct or an enum. The options are in the `attributes` module of `tolua-runtime`.
#[proc_macro_derive(LuaClass, attributes(lua))]
pub fn derive_lua_class(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let errors = Errors::default();
    let declaration = parse::declaration(&input, &errors);
    check::declaration(&declaration, &errors);
    errors.beside(&expand::declaration(&declaration, &input)).into()
}

/// Lets the collector see the handles, callbacks, strings and collections in a type that scripts never see.
#[proc_macro_derive(LuaTrace, attributes(lua))]
pub fn derive_lua_trace(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let errors = Errors::default();
    let options = Options::of_attributes(&input.attrs, Place::Traced, &errors);
    let expansion = expand::trace::alone(&input, &parse::runtime(&options), options.expression("external_size"));
    errors.beside(&expansion).into()
}

/// Binds the public functions and constants of an `impl` block. The options are in the `attributes` module of
/// `tolua-runtime`.
#[proc_macro_attribute]
pub fn lua_methods(options: TokenStream, item: TokenStream) -> TokenStream {
    let errors = Errors::default();
    let expansion = match parse_macro_input!(item as Item) {
        Item::Impl(mut item) => {
            let block = parse::block(options.into(), &mut item, &errors);
            check::functions(&block.functions, &errors);
            let bindings = expand::block(&block);
            quote!(#item #bindings)
        }
        other => {
            errors.at_call_site("`#[lua_methods]` goes on an `impl` block; for free functions, use `#[lua_module]`");
            quote!(#other)
        }
    };
    errors.beside(&expansion).into()
}

/// Binds the public functions, constants, statics, classes and submodules of an inline `mod`. The options are in the
/// `attributes` module of `tolua-runtime`.
#[proc_macro_attribute]
pub fn lua_module(options: TokenStream, item: TokenStream) -> TokenStream {
    let errors = Errors::default();
    let mut item = parse_macro_input!(item as Item);
    if let Item::Mod(item) = &mut item {
        let module = parse::module(options.into(), item, &errors);
        check::module(&module, &errors);
        expand::module(&module, item);
    } else {
        errors.at_call_site("`#[lua_module]` goes on a `mod` with a body; for an `impl` block, use `#[lua_methods]`");
    }
    errors.beside(&quote!(#item)).into()
}
