//! A `mod` with `#[lua_module]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Attribute, Generics, Ident, Item, ItemEnum, ItemMod, ItemStatic, ItemStruct, StaticMutability, Type, parse_quote,
};

use super::conditional::take_variants;
use super::function::{Context, implied};
use super::{closed, conditions, doc, is_public, runtime};
use crate::errors::Errors;
use crate::model::{Delivery, Function, Module, Parameter, Role};
use crate::names::{Case, Name};
use crate::options::{self, Options, Place};
use crate::types;

/// Takes our attributes off the module's items.
pub fn module(options: TokenStream, item: &mut ItemMod, errors: &Errors) -> Module {
    let mut options = Options::of_lists([options], Place::Module, errors);
    options.forbid("skip", "`skip` is for a module inside a `#[lua_module]`");
    let parent = options.text("module").map_or_else(|| Name::fixed("", item.ident.span()), Name::literal);
    let outside = Surroundings { runtime: &runtime(&options), path: &parent, case: Case::AsWritten, is_final: true };
    nested(&options, item, &outside, errors)
}

struct Surroundings<'a> {
    runtime: &'a TokenStream,
    path: &'a Name,
    case: Case,
    is_final: bool,
}

fn nested(options: &Options<'_>, item: &mut ItemMod, outer: &Surroundings<'_>, errors: &Errors) -> Module {
    let name = if options.has("global") {
        Name::fixed("", item.ident.span())
    } else {
        Name::of(options, &item.ident, Case::AsWritten)
    };
    let path = Name::fixed([outer.path.text.as_str(), &name.text].join(".").trim_matches('.'), name.span);
    let is_final = outer.is_final && closed::are_inert(&item.attrs);
    let here = Surroundings { path: &path, is_final, case: Case::of(options, errors).unwrap_or(outer.case), ..*outer };
    let context = Context {
        path: quote!(self::),
        class: None,
        case: here.case,
        associated: Vec::new(),
        chain: false,
        is_final,
        errors,
    };
    let mut module = Module {
        runtime: outer.runtime.clone(),
        place: 0,
        name,
        parent: outer.path.clone(),
        doc: doc(&item.attrs),
        functions: Vec::new(),
        types: Vec::new(),
        modules: Vec::new(),
    };
    let Some((_, items)) = &mut item.content else {
        errors.at(&item.ident, "a macro cannot see into a module's file; give this module a body in braces");
        return module;
    };
    for (place, item) in items.iter_mut().enumerate() {
        match item {
            Item::Fn(function) => module.functions.extend(take_variants(function).iter().filter_map(|(it, cfg)| {
                let bound = errors.under(cfg, || context.function(&it.attrs, is_public(&it.vis), &it.sig, cfg))?;
                let closed_if = closed::claims(&it.attrs, &it.sig, &it.block, false).filter(|_| is_final);
                Some(Function { closed_if, ..bound })
            })),
            Item::Const(constant) => module.functions.extend(take_variants(constant).iter().filter_map(|(it, cfg)| {
                errors.under(cfg, || context.constant(&it.attrs, is_public(&it.vis), &it.ident, &it.ty, cfg))
            })),
            Item::Static(variable) => module.functions.extend(
                take_variants(variable)
                    .iter()
                    .flat_map(|(it, cfg)| errors.under(cfg, || accessors(it, cfg, &here, errors))),
            ),
            Item::Struct(ItemStruct { attrs, ident, generics, .. })
            | Item::Enum(ItemEnum { attrs, ident, generics, .. }) => {
                module.types.extend(adopt_type(attrs, ident, generics, &path.text));
            }
            Item::Mod(inner) => {
                let options = take_inner_options(inner, errors);
                if options.exposes(is_public(&inner.vis) && inner.content.is_some()) {
                    let ident = &inner.ident;
                    module.types.push((conditions(&inner.attrs), quote!(#ident::LuaModule)));
                    module.modules.push(Module { place, ..nested(&options, inner, &here, errors) });
                }
            }
            _ => {}
        }
    }
    module
}

fn take_inner_options<'a>(inner: &mut ItemMod, errors: &'a Errors) -> Options<'a> {
    let repeats = |attribute: &Attribute| attribute.path().segments.last().is_some_and(|it| it.ident == "lua_module");
    for attribute in inner.attrs.iter().filter(|it| repeats(it)) {
        errors.at(attribute, "the outer `#[lua_module]` binds this module too; remove this, or write `#[lua(...)]`");
    }
    let mut options = Options::of_attributes(&inner.attrs, Place::Module, errors);
    inner.attrs.retain(|attribute| !options::is_ours(attribute) && !repeats(attribute));
    for option in ["module", "global"] {
        options.forbid(option, &format!("`{option}` is for the outermost module; this one goes inside it"));
    }
    options
}

/// A type that derives `LuaClass` comes along, and goes in this module unless it names a scope.
fn adopt_type(
    attributes: &mut Vec<Attribute>,
    ident: &Ident,
    generics: &Generics,
    path: &str,
) -> Option<(TokenStream, TokenStream)> {
    let derives = |attribute: &Attribute| {
        attribute.path().is_ident("derive") && attribute.to_token_stream().to_string().contains("LuaClass")
    };
    attributes.iter().find(|attribute| derives(attribute))?;
    // The derive reports any mistakes in these.
    let unheard = Errors::default();
    let options = Options::of_attributes(attributes, Place::Struct, &unheard);
    if !options.has("module") && !options.has("in_class") {
        attributes.push(parse_quote!(#[lua(module = #path)]));
    }
    generics.params.is_empty().then(|| (conditions(attributes), ident.to_token_stream()))
}

/// A static's getter and setter. Its name is lowered, as a Lua variable's would be.
fn accessors(item: &ItemStatic, extra: &TokenStream, module: &Surroundings<'_>, errors: &Errors) -> Vec<Function> {
    let options = Options::of_attributes(&item.attrs, Place::Static, errors);
    if !options.exposes(is_public(&item.vis)) {
        return Vec::new();
    } else if let StaticMutability::Mut(token) = item.mutability {
        errors.at(
            token,
            "a `static mut` cannot be bound safely; use an atomic or a `Mutex`, or hide it with `#[lua(skip)]`",
        );
        return Vec::new();
    } else if types::is_scalar(types::referent(&item.ty)) {
        errors.at(
            &item.ty,
            "scripts could not assign this `static`; use an atomic or a `Mutex`, make it a `const`, or hide it with \
             `#[lua(skip)]`",
        );
        return Vec::new();
    }
    let (ident, ty, span) = (&item.ident, types::at_one_span(&item.ty), types::at(&item.ty));
    let conditions = conditions(&item.attrs);
    let variable = quote_spanned!(span=> <#ty as __runtime::Variable>);
    let mut name = ident.clone();
    name.set_span(span);
    let value = Type::Verbatim(quote_spanned!(span=> #variable::Value));
    let key = Name::of(&options, ident, if module.case == Case::AsWritten { Case::Snake } else { module.case });
    let accessor = |role, result, callee| Function {
        conditions: quote!(#conditions #extra),
        doc: doc(&item.attrs),
        ..implied(ident, key.clone(), role, result, callee)
    };
    let getter = Function {
        delivery: Delivery::Property,
        is_shadowable: options.has("shadowable"),
        ..accessor(Role::Get, value.clone(), quote_spanned!(span=> (|| #variable::get(&self::#name))))
    };
    let setter = Function {
        parameters: vec![Parameter { name: "value".to_owned(), ty: value, default: None }],
        ..accessor(
            Role::Set,
            parse_quote!(()),
            quote_spanned!(span=> (|__value| #variable::set(&self::#name, __value))),
        )
    };
    if options.has("readonly") { vec![getter] } else { vec![getter, setter] }
}
