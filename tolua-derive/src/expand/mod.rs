//! From the model to descriptors. Nothing here can fail.
//!
//! Each expansion sits in a `const _` block that calls the runtime `__runtime`, its private module `__private`, and
//! the type `__Self`.

mod class;
mod function;
mod future;
mod handle;
mod measure;
mod numeric;
mod opaque;
mod plain;
mod refusals;
mod routes;
mod short_cut;
pub mod trace;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{DeriveInput, Expr, Item, ItemMod, Type, parse_quote};

use self::refusals::{Refusals, Source};
use crate::model::{Block, Body, Declaration, Function, Instance, Module, Receiver, Scope};
use crate::names::Name;
use crate::types::{self, at, is_class};

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(::core::option::Option::None), |value| quote!(::core::option::Option::Some(#value)))
}

/// The value of a `default` option.
fn default_value(expression: &Expr) -> TokenStream {
    let written = types::outside(expression);
    quote_spanned!(at(expression)=> __private::isolated(|| #written))
}

fn enclosed(runtime: &TokenStream, instance: Option<&Instance>, items: &TokenStream) -> TokenStream {
    let aliases = instance.map(|Instance { ty, aliases, .. }| quote!(#aliases type __Self = #ty;));
    quote! {
        #[allow(deprecated, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        const _: () = {
            use #runtime as __runtime;
            use #runtime::private::{self as __private, Fallback as _};
            #aliases
            #items
        };
    }
}

/// The parts of a definition that depend on what sort of thing it is.
#[derive(Default)]
struct Parts {
    kind: TokenStream,
    members: TokenStream,
    refusals: Refusals,
    impls: TokenStream,
}

fn definition(names: [&str; 2], scope: &TokenStream, doc: &TokenStream, rust_name: &str, parts: &Parts) -> TokenStream {
    let ([name, type_name], Parts { kind, members, refusals, impls }) = (names, parts);
    let (messages_type, messages, assertions) = (refusals.ty(), refusals.messages(), refusals.assertions());
    quote! {
        const __CHECKED: (&[__private::Member], #messages_type) = (const { &[#members] }, #messages);
        #assertions

        static __DEFINITION: __private::Definition = {
            let __declared = __private::Declared {
                name: #name,
                type_name: #type_name,
                rust_name: ::core::concat!(::core::module_path!(), #rust_name),
                scope: #scope,
                kind: #kind,
                members: __CHECKED.0,
                doc: #doc,
            };
            unsafe { __private::Definition::of::<__Self>(__declared) }
        };

        #[automatically_derived]
        unsafe impl __runtime::LuaType for __Self {
            fn definition() -> &'static __private::Definition {
                &__DEFINITION
            }
        }

        #impls
    }
}

pub fn declaration(declaration: &Declaration, input: &DeriveInput) -> TokenStream {
    let traced = trace::items(input);
    let traced = declaration
        .remote
        .is_none()
        .then(|| quote!(#[automatically_derived] unsafe impl __private::Trace for __Self { #traced }));
    let measured = measure::declaration(declaration, input);
    let expand = |it| {
        let items = instance(declaration, it);
        enclosed(&declaration.runtime, Some(it), &quote!(#items #traced #measured))
    };
    declaration.instances.iter().map(expand).collect()
}

fn instance(declaration: &Declaration, instance: &Instance) -> TokenStream {
    let name = &instance.name.as_ref().unwrap_or(&declaration.name).text;
    let (outer, scope, nesting) = match &declaration.scope {
        Scope::Module(Name { text: path, .. }) => (path.clone(), quote!(__private::Scope::Module(#path)), quote!(0)),
        Scope::Class(class) => (
            types::last_segment(class).map_or_default(|segment| segment.ident.unraw().to_string()),
            quote_spanned!(at(class)=> <#class as __private::Enclosing>::SCOPE),
            quote_spanned!(at(class)=> <#class as __private::Enclosing>::INNER_NESTING),
        ),
    };
    let qualified = if outer.is_empty() { name.clone() } else { format!("{outer}.{name}") };
    let type_name = declaration.type_name.as_ref().map_or(&qualified, |name| &name.text);
    let (is_remote, class) = (declaration.remote.is_some(), declaration.remote.as_ref().unwrap_or(&instance.ty));
    let class = types::outside(class);
    let parts = match &declaration.body {
        Body::Class(body) => class::class(body, &class, type_name, &nesting, is_remote),
        Body::Record { tag, shapes } => plain::record(tag.as_ref(), shapes),
        Body::Enum { variants, docs, scoped } => plain::enumeration(variants, docs, *scoped),
        Body::Flags { prefix, scoped } => plain::flags(&class, prefix, *scoped),
    };
    let rust_name = format!("::{}", types::text(&instance.ty));
    let definition = definition([name, type_name], &scope, &declaration.doc, &rust_name, &parts);
    let mlua_traits = declaration.mlua_traits.then(mlua_traits);
    let mirror = is_remote.then(|| mirror_is_used(&declaration.body));
    quote!(type __Class = #class; #definition #mlua_traits #mirror)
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
            fn from_lua(
                __value: __runtime::mlua::Value,
                __lua: &__runtime::mlua::Lua,
            ) -> __runtime::mlua::Result<Self> {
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
    let members: TokenStream = block.functions.iter().map(function::member).collect();
    let refusals = Refusals::of(&block.functions, Source::Methods);
    let (messages_type, messages, assertions) = (refusals.ty(), refusals.messages(), refusals.assertions());
    let expand = |instance: &Instance| {
        let (ty, requirement) = (&instance.ty, requirement(block, &instance.ty));
        let (methods, kept) = (quote!(unsafe { __private::Methods::new(__class, __position, __members) }), kept());
        // Inside, the type is taken to be a class. If it is not, only the one call is an error.
        let items = quote_spanned! {at(ty)=>
            const fn __methods() -> (__private::Methods, #messages_type) where for<'__any> __Self: #requirement {
                let __class = <__Self as __runtime::LuaType>::definition;
                let __position = (::core::file!(), ::core::line!());
                let __members: &'static [__private::Member] = const { &[#members] };
                (#methods, #messages)
            }
            const __CHECKED: (__private::Methods, #messages_type) = __methods();
            #assertions
            __private::inventory::submit!(__CHECKED.0);
            #kept
        };
        let (items, on_handles) =
            (enclosed(&block.runtime, Some(instance), &items), handle::handle_methods(block, instance));
        quote!(#items #on_handles)
    };
    block.instances.iter().map(expand).collect()
}

/// Items that keep this module's object file, and so its registrations, in a program that a C linker makes.
fn kept() -> TokenStream {
    quote! {
        struct __ObjectFile;
        impl __private::ObjectFile for __ObjectFile {
            const SYMBOL: &'static fn() = &__SYMBOL;
        }
        #[used]
        static __SYMBOL: fn() = __private::Linker::keep::<__ObjectFile>;
    }
}

/// The trait that the block's signatures need of its own type.
fn requirement(block: &Block, class: &Type) -> TokenStream {
    let mentions = |test: &dyn Fn(&Type) -> bool| {
        let mut written = block.functions.iter().flat_map(Function::types);
        written.any(|ty| types::find(ty, test).is_some())
    };
    let mut receivers = block.functions.iter().filter_map(|function| function.receiver.as_ref());
    let takes_handle =
        receivers.any(|(form, ty)| matches!(form, Receiver::Handle | Receiver::HandleRef) && is_class(ty, class));
    let is_handle = |ty: &Type| types::inside(ty, types::HANDLES).is_some_and(|it| is_class(it, class));
    if takes_handle || mentions(&is_handle) {
        quote!(__private::HasHandles)
    } else if mentions(&|ty| is_class(ty, class)) {
        quote!(__private::HasObjects)
    } else {
        quote!(__private::HasMethods)
    }
}

/// Adds `LuaModule` to the module, and to each bound module inside it.
pub fn module(module: &Module, item: &mut ItemMod) {
    let Some((_, items)) = &mut item.content else { return };
    for bound in &module.modules {
        if let Item::Mod(inner) = &mut items[bound.place] {
            self::module(bound, inner);
        }
    }
    let functions = module.functions.iter().map(function::member);
    let nested = module.types.iter().map(
        |(conditions, ty)| quote!(#conditions __private::Member::Nested(<#ty as __runtime::LuaType>::definition),),
    );
    let parts = Parts {
        kind: quote!(__private::Kind::Module),
        members: quote!(#(#functions)* #(#nested)*),
        refusals: Refusals::of(&module.functions, Source::Module),
        impls: quote!(),
    };
    let (name, parent) = (module.name.text.as_str(), &module.parent.text);
    let definition = definition([name, name], &quote!(__private::Scope::Module(#parent)), &module.doc, "", &parts);
    items.push(parse_quote! {
        /// This module's Lua bindings, for `Bindings::module`.
        pub struct LuaModule;
    });
    items.push(Item::Verbatim(enclosed(&module.runtime, None, &quote!(type __Self = LuaModule; #definition))));
}
