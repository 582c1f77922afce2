//! From the model to descriptors. Nothing here can fail.
//!
//! Each expansion sits in a `const _` block that calls the runtime `__runtime`, its private module `__private`, and
//! the type `__Self`.

mod class;
mod function;
mod plain;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Item, ItemMod, parse_quote};

use crate::model::{Block, Body, Declaration, Instance, Module, Scope};
use crate::types;

/// A span that points at the user's tokens, while lints still see generated code.
fn at(tokens: &impl Spanned) -> Span {
    Span::call_site().located_at(tokens.span())
}

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(::core::option::Option::None), |value| quote!(::core::option::Option::Some(#value)))
}

fn enclosed(runtime: &TokenStream, instance: Option<&Instance>, items: &TokenStream) -> TokenStream {
    let aliases = instance.map(|Instance { ty, aliases, .. }| quote!(#aliases type __Self = #ty;));
    quote! {
        #[allow(unused_mut, unused_imports, deprecated, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        const _: () = {
            use #runtime as __runtime;
            use #runtime::private::{self as __private, Fallback as _};
            #aliases
            #items
        };
    }
}

/// The parts of a definition that depend on what sort of thing it is.
struct Parts {
    kind: TokenStream,
    members: TokenStream,
    impls: TokenStream,
}

fn definition(names: [&str; 2], scope: &TokenStream, doc: &TokenStream, rust_name: &str, parts: &Parts) -> TokenStream {
    let ([name, type_name], Parts { kind, members, impls }) = (names, parts);
    quote! {
        static __DEFINITION: __private::Definition = __private::Definition::new(__private::Declared {
            name: #name,
            type_name: #type_name,
            rust_name: ::core::concat!(::core::module_path!(), #rust_name),
            scope: #scope,
            kind: #kind,
            members: const { &[#members] },
            doc: #doc,
        });

        #[automatically_derived]
        impl __runtime::LuaType for __Self {
            fn definition() -> &'static __private::Definition {
                &__DEFINITION
            }
        }

        #impls
    }
}

pub fn declaration(declaration: &Declaration) -> TokenStream {
    let expand = |instance: &Instance| {
        let name = &instance.name.as_ref().unwrap_or(&declaration.name).text;
        let (scope, qualified) = match &declaration.scope {
            Scope::Module(path) => {
                let path = &path.text;
                (
                    quote!(__private::Scope::Module(#path)),
                    if path.is_empty() { name.clone() } else { format!("{path}.{name}") },
                )
            }
            Scope::Class(class) => {
                let outer = types::last_segment(class).map(|segment| segment.ident.to_string()).unwrap_or_default();
                (
                    quote_spanned!(at(class)=> __private::Scope::Class(__private::class_definition::<#class>)),
                    format!("{outer}.{name}"),
                )
            }
        };
        let type_name = declaration.type_name.as_ref().map_or(&qualified, |name| &name.text);
        let parts = match &declaration.body {
            Body::Class(class) => class::class(class, type_name, declaration.remote.is_some()),
            Body::Record { tag, shapes } => plain::record(tag.as_ref(), shapes),
            Body::Enum { variants, scoped } => plain::enumeration(variants, *scoped),
            Body::Flags { prefix, scoped } => plain::flags(prefix, *scoped),
        };
        let definition = definition(
            [name, type_name],
            &scope,
            &declaration.doc,
            &format!("::{}", types::text(&instance.ty)),
            &parts,
        );
        let class = declaration.remote.as_ref().unwrap_or(&instance.ty);
        let mlua_traits = declaration.mlua_traits.then(mlua_traits);
        let mirror = declaration.remote.is_some().then(|| mirror_is_used(&declaration.body));
        enclosed(&declaration.runtime, Some(instance), &quote!(type __Class = #class; #definition #mlua_traits #mirror))
    };
    declaration.instances.iter().map(expand).collect()
}

/// Nothing ever makes or reads a remote type's mirror, and the compiler would warn of that.
fn mirror_is_used(body: &Body) -> TokenStream {
    let read = |fields: &[crate::model::Field]| fields.iter().map(|it| it.member.clone()).collect::<Vec<_>>();
    let shapes: Vec<_> = match body {
        Body::Class(class) => vec![(None, read(&class.fields))],
        Body::Record { shapes, .. } => {
            shapes.iter().map(|shape| (shape.variant.as_ref().map(|it| &it.0), read(&shape.fields))).collect()
        }
        Body::Enum { variants, .. } => variants.iter().map(|(ident, _)| (Some(ident), Vec::new())).collect(),
        Body::Flags { .. } => Vec::new(),
    };
    let uses = shapes.iter().map(|(variant, members)| {
        let variant = variant.iter();
        let path = quote!(__Self #(::#variant)*);
        let made = matches!(body, Body::Enum { .. }).then(|| quote!(let _ = #path {};));
        quote!(#made #(if let #path { #members: __field, .. } = __mirror { let _ = __field; })*)
    });
    quote!(#[allow(irrefutable_let_patterns)] const _: fn(&__Self) = |__mirror| { #(#uses)* };)
}

fn mlua_traits() -> TokenStream {
    quote! {
        #[automatically_derived]
        impl __runtime::mlua::FromLua for __Self {
            fn from_lua(__value: __runtime::mlua::Value, __lua: &__runtime::mlua::Lua) -> __runtime::mlua::Result<Self> {
                __private::from_mlua(__value, __lua)
            }
        }

        #[automatically_derived]
        impl __runtime::mlua::IntoLua for __Self {
            fn into_lua(self, __lua: &__runtime::mlua::Lua) -> __runtime::mlua::Result<__runtime::mlua::Value> {
                __private::into_mlua(self, __lua)
            }
        }
    }
}

pub fn block(block: &Block) -> TokenStream {
    let members = block.functions.iter().map(|function| function::member(function, true));
    let members = quote!(#(#members)*);
    let expand = |instance: &Instance| {
        let ty = &instance.ty;
        let mentions_class = |ty: &syn::Type| types::find(ty, |it| crate::check::is_class(it, &instance.ty)).is_some();
        let is_local = block.functions.iter().any(|function| {
            let types = function.receiver.iter().map(|it| &it.1).chain(function.parameters.iter().map(|it| &it.ty));
            types.chain([&function.result]).any(mentions_class)
        });
        let bound = if is_local { quote!(__private::LocalDeclaration) } else { quote!(__private::Declaration) };
        // Inside, the type is taken to be a class. If it is not, only the one call is an error.
        let items = quote_spanned! {at(ty)=>
            const fn __methods() -> __private::Methods where for<'__any> __Self: #bound {
                __private::Methods {
                    class: <__Self as __runtime::LuaType>::definition,
                    position: (::core::file!(), ::core::line!()),
                    members: const { &[#members] },
                }
            }
            __private::inventory::submit!(__methods());
        };
        enclosed(&block.runtime, Some(instance), &items)
    };
    block.instances.iter().map(expand).collect()
}

/// Adds `LuaModule` to the module, and to each bound module inside it.
pub fn module(module: &Module, item: &mut ItemMod) {
    let Some((_, items)) = &mut item.content else { return };
    for inner in items.iter_mut().filter_map(|item| if let Item::Mod(inner) = item { Some(inner) } else { None }) {
        if let Some(bound) = module.modules.iter().find(|it| it.ident == inner.ident) {
            self::module(bound, inner);
        }
    }
    let functions = module.functions.iter().map(|function| function::member(function, false));
    let nested = module.types.iter().map(
        |(conditions, ty)| quote!(#conditions __private::Member::Nested(<#ty as __runtime::LuaType>::definition),),
    );
    let parts =
        Parts { kind: quote!(__private::Kind::Module), members: quote!(#(#functions)* #(#nested)*), impls: quote!() };
    let (name, parent) = (module.name.text.as_str(), &module.parent);
    let definition = definition([name, name], &quote!(__private::Scope::Module(#parent)), &module.doc, "", &parts);
    items.push(parse_quote! {
        /// This module's Lua bindings, for `Bindings::module`.
        pub struct LuaModule;
    });
    items.push(Item::Verbatim(enclosed(&module.runtime, None, &quote!(type __Self = LuaModule; #definition))));
}
